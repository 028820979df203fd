package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sluice-stream/sluice/connectors/internal/rolling"
)

// A namenode's fixed limits on a path.
const maxPathLength = 8000
const maxPathDepth = 1000

// A cluster is no [rolling.Reopener]: the client appends without giving the block a new generation stamp, so a
// replica that missed the append could later cut delivered events off the file.
var _ rolling.FS = (*cluster)(nil)

// Parallel is high because the work is mostly waiting for datanodes' disks.
func (c *cluster) Parallel() int { return 64 }

func (c *cluster) MkdirAll(ctx context.Context, dir string) (changed []string, err error) {
	if err := checkLength(dir); err != nil {
		return nil, err
	}
	return nil, c.call(ctx, func() error {
		err := c.client.MkdirAll(dir, 0o777&^c.umask)
		if errors.Is(err, fs.ErrExist) {
			return rolling.ErrNotDirectory
		}
		return c.classifyAt(dir, err)
	})
}

// classifyAt is classify for an error about one name. To the namenode, a path through a file is a matter of permission.
func (c *cluster) classifyAt(name string, err error) error {
	if errors.Is(err, fs.ErrPermission) && c.underFile(name) {
		return rolling.ErrNotDirectory
	}
	return c.classify(err)
}

func (c *cluster) underFile(name string) bool {
	for name != "/" {
		name = path.Dir(name)
		if info, err := c.client.Stat(name); !errors.Is(err, fs.ErrPermission) {
			return err == nil && !info.IsDir()
		}
	}
	return false
}

// SyncDir has nothing to do: the namenode syncs its log before it answers.
func (c *cluster) SyncDir(context.Context, string) error { return nil }

func (c *cluster) Exists(ctx context.Context, name string) (bool, error) {
	if err := checkLength(name); err != nil {
		return false, err
	}
	err := c.call(ctx, func() error {
		_, err := c.client.Stat(path.Clean(name))
		return c.classify(err)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Reclaim takes a file's lease from whoever has it. The file is busy until its replicas agree.
func (c *cluster) Reclaim(ctx context.Context, name string) (int64, error) {
	name = path.Clean(name)
	return ask(ctx, c, func() (int64, error) {
		before, err := c.status(name)
		if err != nil {
			return 0, c.classifyAt(name, err)
		}
		if before.EcPolicy != nil { // the namenode would drop its block, which is not striped
			return 0, fmt.Errorf("is erasure-coded, and %w; it is left as it is", rolling.ErrUnrecoverable)
		}
		if err := c.unlessBusy(c.client.RecoverLease(name)); err != nil {
			return 0, err
		}
		after, err := c.status(name)
		return int64(after.GetLength()), c.classify(err)
	})
}

// ReadAt takes a file whose datanodes do not answer for busy.
func (c *cluster) ReadAt(ctx context.Context, name string, data []byte, offset int64) error {
	// A call that is given up on may go on writing, so it gets a buffer of its own.
	buffer := make([]byte, len(data))
	err := c.call(ctx, func() error {
		reader, err := c.client.Open(path.Clean(name))
		if err != nil {
			return c.classify(err)
		}
		defer reader.Close()
		if reader.Stat().Size() < offset+int64(len(buffer)) {
			return io.EOF
		}
		if err := reader.SetDeadline(time.Now().Add(c.timeouts.read)); err != nil {
			return err
		}
		if _, err := reader.ReadAt(buffer, offset); err != nil {
			return fmt.Errorf("%w: %s", rolling.ErrBusy, err.Error()) // a datanode's EOF is not the file's
		}
		return nil
	})
	if err == nil {
		copy(data, buffer)
	}
	return err
}

func (c *cluster) Truncate(ctx context.Context, name string, size int64) error {
	return c.call(ctx, func() error { return c.unlessBusy(c.client.Truncate(path.Clean(name), size)) })
}

func (c *cluster) unlessBusy(done bool, err error) error {
	if err == nil && !done {
		return rolling.ErrBusy
	}
	return c.classify(err)
}

func (c *cluster) Rename(ctx context.Context, from, to string) error {
	return c.call(ctx, func() error { return c.classify(c.client.Rename(path.Clean(from), path.Clean(to))) })
}

func (c *cluster) Remove(ctx context.Context, name string) error {
	name = path.Clean(name)
	return c.call(ctx, func() error { return c.classifyAt(name, c.client.Remove(name)) })
}

var errTooLong = fmt.Errorf("%w: it is too long", rolling.ErrBadName)

// checkLength applies the limits that a namenode enforces only when it makes a name. That of one name is its default.
func checkLength(name string) error {
	if len(name) > maxPathLength || strings.Count(name, "/") >= maxPathDepth || len(path.Base(name)) > 255 {
		return errTooLong
	}
	return nil
}

// classify marks the errors that are the fault of a name or a directory rather than the cluster's, and names the user
// who was refused.
func (c *cluster) classify(err error) error {
	if isKeyFailure(err) {
		return fmt.Errorf("%w: %w", err, errNoKey)
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w for user %s", err, c.client.User())
	}
	var remote hdfs.Error
	if !errors.As(err, &remote) {
		return err
	}
	switch remote.Exception() {
	case "org.apache.hadoop.hdfs.protocol.FSLimitException$PathComponentTooLongException":
		return errTooLong
	case "org.apache.hadoop.fs.ParentNotDirectoryException":
		return rolling.ErrNotDirectory
	case "org.apache.hadoop.hdfs.protocol.NSQuotaExceededException",
		"org.apache.hadoop.hdfs.protocol.DSQuotaExceededException",
		"org.apache.hadoop.hdfs.protocol.QuotaByStorageTypeExceededException",
		"org.apache.hadoop.hdfs.protocol.FSLimitException$MaxDirectoryItemsExceededException",
		"org.apache.hadoop.hdfs.protocol.SnapshotAccessControlException":
		return fmt.Errorf("%w: %w", rolling.ErrRefused, err)
	}
	return err
}
