package listen

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sluice-stream/sluice/pipeline"
)

// smallMessage is what each connection may hold outside the limit, so that messages of the usual size never wait
// and never touch the disk.
const smallMessage = 8 << 10

// overflowing is the activity under which health reports on the disk.
const overflowing = "moving long messages to data_dir"

// Buffers bounds the memory that the long messages of a source's connections take together. What does not fit
// while they arrive goes to disk, so a sender that never finishes its message costs the others nothing.
type Buffers struct {
	stop   context.Context
	health *pipeline.Health
	limit  int64

	inMemory atomic.Int64 // the bytes of unfinished messages
	// finished bounds the bytes of whole messages that wait for the pipeline. A slow sender cannot hold any of it.
	finished *semaphore.Weighted
	overflow overflowFile
}

// NewBuffers returns buffers for messages of up to maxMessage bytes. Unfinished ones take up to limit bytes of
// memory, and finished ones as much again. The source is stopping once ctx ends.
func NewBuffers(ctx context.Context, env pipeline.Env, limit int64, maxMessage int) *Buffers {
	return &Buffers{
		stop:     ctx,
		health:   env.Health,
		limit:    limit,
		finished: semaphore.NewWeighted(limit),
		overflow: overflowFile{dir: env.DataDir, slotSize: int64(maxMessage)},
	}
}

// Unfinished holds one connection's message while it arrives. One goroutine uses it.
type Unfinished struct {
	buffers *Buffers

	slot   *slot // holds the first onDisk bytes
	onDisk int
	rest   []byte

	charged      int64               // the bytes that it has added to inMemory
	acquired     int64               // the weight that it holds of acquiredFrom
	acquiredFrom *semaphore.Weighted // buffers.finished at that time; a reload may change buffers
}

// NewUnfinished returns an empty message, which the caller closes.
func (b *Buffers) NewUnfinished() *Unfinished { return &Unfinished{buffers: b} }

// Len returns the number of bytes so far.
func (u *Unfinished) Len() int { return u.onDisk + len(u.rest) }

// Append adds a copy of part. While neither memory nor the disk has room, it blocks, and so holds the sender back.
func (u *Unfinished) Append(part []byte) {
	u.rest = append(u.rest, part...)
	if cap(u.rest) <= smallMessage {
		return
	}
	backoff := pipeline.Backoff{Max: time.Second}
	for !u.charge() {
		err := u.moveToDisk()
		if err == nil {
			break
		}
		u.buffers.health.Report(overflowing, err)
		if backoff.Wait(u.buffers.stop) != nil {
			return
		}
	}
	u.buffers.health.Report(overflowing, nil)
}

// charge counts the part in memory against the limit, and reports whether it fits.
func (u *Unfinished) charge() bool {
	more := int64(cap(u.rest)) - u.charged
	if more == 0 {
		return true
	}
	if u.buffers.inMemory.Add(more) > u.buffers.limit {
		u.buffers.inMemory.Add(-more)
		return false
	}
	u.charged += more
	return true
}

func (u *Unfinished) moveToDisk() (err error) {
	if u.slot == nil {
		u.slot, err = u.buffers.overflow.take()
		if err != nil {
			return err
		}
	}
	if _, err := u.slot.WriteAt(u.rest, u.slot.offset+int64(u.onDisk)); err != nil {
		return err
	}
	u.onDisk += len(u.rest)
	u.freeMemory()
	return nil
}

func (u *Unfinished) freeMemory() {
	u.buffers.inMemory.Add(-u.charged)
	u.charged = 0
	u.rest = u.rest[:0]
	if cap(u.rest) > smallMessage {
		u.rest = nil
	}
}

// Take returns the message followed by end, which are valid until the next Append, and starts a new one.
// A long message waits its turn among those that wait for the pipeline: call [Unfinished.Sent] before the next
// read from the sender. After an error the message is lost.
func (u *Unfinished) Take(end []byte) ([]byte, error) {
	if u.Len() == 0 {
		return end, nil
	}
	defer u.reset()
	size := u.Len() + len(end)
	if size > smallMessage && u.acquired == 0 {
		u.acquired = min(int64(size), u.buffers.limit)
		u.acquiredFrom = u.buffers.finished
		_ = u.acquiredFrom.Acquire(context.Background(), u.acquired) // cannot fail
	}
	if u.onDisk == 0 {
		u.rest = append(u.rest, end...)
		return u.rest, nil
	}
	message := make([]byte, u.onDisk, size)
	if _, err := u.slot.ReadAt(message, u.slot.offset); err != nil {
		return nil, fmt.Errorf("read a long message back from data_dir: %w", err)
	}
	message = append(message, u.rest...)
	return append(message, end...), nil
}

// Sent says that the pipeline has the message that was taken last, if any.
func (u *Unfinished) Sent() {
	if u.acquired > 0 {
		u.acquiredFrom.Release(u.acquired)
		u.acquired = 0
	}
}

// Close frees all that it holds.
func (u *Unfinished) Close() {
	u.reset()
	u.Sent()
}

func (u *Unfinished) reset() {
	u.freeMemory()
	u.onDisk = 0
	if u.slot != nil {
		u.buffers.overflow.free(u.slot)
		u.slot = nil
	}
}
