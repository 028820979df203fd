package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sluice-stream/sluice/connectors/internal/rolling"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// A new file gets this many pipelines, of which the first fullAttempts have every replica.
	pipelineAttempts = 40
	fullAttempts     = 3
	// After each attemptsPerStep, a pipeline gets more time, as the datanodes may be slow rather than silent.
	attemptsPerStep = 10
	// leastReplicas is as far as a pipeline is ever shortened.
	leastReplicas = 2
)

// file is a file whose lease the cluster's client holds. It never uses the client's Abandon, which erases synced
// data, nor its DatanodeRecovery, which datanodes refuse: a broken pipeline is an error, and the file is reclaimed.
type file struct {
	cluster *cluster
	name    string

	mu     sync.Mutex // a call that was given up on may still be running
	writer *hdfs.FileWriter
	id     uint64 // the namenode's number for it, which a rename keeps
	size   int64
	broken bool // a write has failed, so the namenode may never take it for complete
}

func (c *cluster) Create(ctx context.Context, name string) (rolling.File, error) {
	f := &file{cluster: c, name: path.Clean(name)}
	if err := f.call(ctx, func() error { return f.create(c.replication) }); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *file) call(ctx context.Context, work func() error) error {
	return f.cluster.call(ctx, func() error {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.cluster.classify(work())
	})
}

func (f *file) create(replication int) error {
	c := f.cluster
	writer, err := c.client.CreateFile(f.name, replication, c.blockSize, 0o666&^c.umask)
	if err != nil {
		return err
	}
	f.writer = writer
	status, err := c.status(f.name)
	if err != nil {
		return err
	}
	f.id = status.GetFileId()
	if status.EcPolicy != nil {
		return errors.Join(errErasureCoded, c.client.Remove(f.name))
	}
	return nil
}

func (c *cluster) status(name string) (*hdfs.FileStatus, error) {
	info, err := c.client.Stat(name)
	if err != nil {
		return nil, err
	}
	return info.Sys().(*hdfs.FileStatus), nil
}

// Check need not look at the size: nobody else can change that while the client holds the lease.
func (f *file) Check(ctx context.Context) error {
	return f.call(ctx, func() error {
		status, err := f.cluster.status(f.name)
		if err == nil && status.GetFileId() == f.id {
			return nil
		}
		if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && f.cluster.underFile(f.name) {
			return rolling.ErrChangedOutside
		}
		return err
	})
}

// ReadAt finds a file that was moved, as to the trash. One that was deleted is gone, although it is open.
func (f *file) ReadAt(ctx context.Context, data []byte, offset int64) error {
	err := f.cluster.ReadAt(ctx, fmt.Sprint("/.reserved/.inodes/", f.id), data, offset)
	if errors.Is(err, fs.ErrPermission) { // it is in another user's directory
		return fs.ErrNotExist
	}
	return err
}

func (f *file) Append(ctx context.Context, data []byte) error {
	return f.call(ctx, func() error {
		for len(data) > 0 {
			n, err := f.write(data)
			if err != nil {
				f.broken = true
				return fmt.Errorf("write %s: %w", f.name, err)
			}
			data = data[n:]
			f.size += int64(n)
		}
		return nil
	})
}

// write writes the start of data: the first byte of a block, or no more than the rest of it.
func (f *file) write(data []byte) (n int, err error) {
	c := f.cluster
	switch used := f.size % c.blockSize; {
	case used > 0:
		return f.writer.Write(data[:min(int64(len(data)), c.blockSize-used)])
	case f.size == 0:
		return 1, f.begin(data[:1])
	}
	// The client would leave the full block without a disk sync.
	if err := f.writer.Sync(); err != nil {
		return 0, err
	}
	c.addingBlock.Lock()
	defer c.addingBlock.Unlock()
	return f.writer.Write(data[:1])
}

// begin writes the file's first bytes. For ten minutes a namenode goes on offering a datanode that has died or hangs,
// and the client cannot ask it not to. So begin makes the file anew until it draws live ones. A small cluster may have too few
// of those: then the file starts one replica short, as with Hadoop's own client, and the namenode adds it later.
func (f *file) begin(first []byte) error {
	c := f.cluster
	replication := c.replication
	for attempt := 1; ; attempt++ {
		err := f.setUpPipeline(first, c.timeouts.pipeline*time.Duration(1+attempt/attemptsPerStep))
		if err == nil && replication < c.replication {
			c.log.Debug("a file starts one replica short, as a datanode is down", "file", f.name)
			return c.client.SetReplication(f.name, uint16(c.replication))
		}
		if !hdfs.IsErrWritePipelineFailed(err) || attempt == pipelineAttempts {
			return err
		}
		c.pipelineRetries.Add(1)
		if attempt == fullAttempts && replication > leastReplicas {
			replication--
		}
		if again := c.client.Remove(f.name); again != nil {
			return errors.Join(err, again)
		}
		if err := f.create(replication); err != nil {
			return err
		}
	}
}

func (f *file) setUpPipeline(first []byte, timeout time.Duration) error {
	f.cluster.addingBlock.Lock()
	_, err := f.writer.Write(nil) // gets the block, and dials nobody
	f.cluster.addingBlock.Unlock()
	if err != nil {
		return err
	}
	if err := f.writer.SetDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	if _, err := f.writer.Write(first); err != nil {
		return err
	}
	return f.writer.SetDeadline(time.Time{}) // or it would silence the heartbeats of an idle file
}

func (f *file) Sync(ctx context.Context) error {
	if err := f.call(ctx, func() error { return f.writer.Hsync() }); err != nil {
		return fmt.Errorf("sync %s: %w", f.name, err)
	}
	return nil
}

// Close waits until the namenode has heard of the last block. If ctx has ended already, it only lets go.
func (f *file) Close(ctx context.Context) error {
	closeWriter := func() error {
		err := f.writer.Close()
		if f.broken {
			return nil // it is left to be reclaimed
		}
		return err
	}
	if ctx.Err() != nil {
		f.cluster.connections.cut()
		_ = f.call(ctx, closeWriter) // ends the writer's goroutines; the file is left to be reclaimed
		return nil
	}
	backoff := pipeline.Backoff{Min: 5 * time.Millisecond, Max: time.Second}
	for {
		err := f.call(ctx, closeWriter)
		if err == nil {
			return nil
		}
		if !errors.Is(err, hdfs.ErrReplicating) || backoff.Wait(ctx) != nil {
			return fmt.Errorf("close %s: %w", f.name, err)
		}
	}
}
