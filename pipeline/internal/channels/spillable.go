package channels

import (
	"context"
	_ "embed"
	"errors"
	"path/filepath"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

//go:embed spillable.toml
var spillableSample string

// Spillable is the channel type "spillable".
var Spillable = transaction.DefineChannel[spillable]("spillable", spillableSample)

// SavedDir is where a stop saves a spillable channel's memory, within the channel's directory.
const SavedDir = "saved"

// spillable is three queues, taken in this order: what memory held at the last stop, memory, and the overflow.
// Order is kept because nothing goes into memory while anything is on disk.
type spillable struct {
	storage
	MemoryCapacity int            `toml:"memory_capacity" default:"100000" min:"1"`
	MemoryBytes    pipeline.Bytes `toml:"memory_bytes" default:"32MiB" min:"1B"`

	saved, overflow *journal.Journal
	memory          *queue.Memory
	lock            *disk.Lock

	taking  sync.Mutex // held during a take, so that a queue that is busy reading is not skipped
	mu      sync.Mutex
	signal  queue.Signal
	changes uint64 // puts and rollbacks
	closed  bool
}

// noWait is a context that has ended. A call that is given it fails instead of waiting.
var noWait = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

func (c *spillable) Traits() transaction.ChannelTraits {
	return transaction.ChannelTraits{Capacity: c.capacity(), Extra: c.memorySize(), KeptOnClose: true}
}

func (c *spillable) Journals(dataDir string) []string {
	return []string{filepath.Join(c.dir(dataDir), SavedDir), c.dir(dataDir)}
}

func (c *spillable) Open(_ context.Context, env pipeline.Env) (err error) {
	if c.lock, err = disk.LockDir(c.dir(env.DataDir), "channel "+env.Name); err != nil {
		return err
	}
	dirs := c.Journals(env.DataDir)
	if c.overflow, err = journal.Open(journal.Options{Dir: dirs[1], Capacity: c.capacity(), Log: env.Log}); err != nil {
		return errors.Join(err, c.lock.Unlock())
	}
	if c.saved, err = journal.Open(journal.Options{Dir: dirs[0], Capacity: unbounded, Log: env.Log}); err != nil {
		return errors.Join(err, c.overflow.Close(), c.lock.Unlock())
	}
	c.memory = queue.NewMemory(c.memorySize())
	return nil
}

func (c *spillable) memorySize() pipeline.Size {
	return pipeline.Size{Events: c.MemoryCapacity, Bytes: int64(c.MemoryBytes)}
}

func (c *spillable) Resizer(newer any) func() {
	to, ok := newer.(*spillable)
	if !ok || to.Path != c.Path {
		return nil
	}
	return func() {
		c.overflow.Resize(to.capacity())
		c.memory.Resize(to.memorySize())
	}
}

func (c *spillable) Overfill() { c.overflow.Resize(unbounded) }

func (c *spillable) Verify() error {
	return errors.Join(c.lock.Renew(), c.overflow.Verify(), c.saved.Verify())
}

func (c *spillable) Ledger() transaction.Bookmarker { return c.overflow }

func (c *spillable) Reserve(ctx context.Context, size pipeline.Size) (transaction.Reservation, error) {
	if c.saved.Backlog().Events+c.overflow.Backlog().Events == 0 {
		if room, err := c.memory.Reserve(noWait, size); err == nil {
			return spillablePut{room, c}, nil
		}
	}
	return c.ReserveOnDisk(ctx, size)
}

// ReserveOnDisk bypasses memory, so that the put is safe without waiting for the sinks.
func (c *spillable) ReserveOnDisk(ctx context.Context, size pipeline.Size) (transaction.Reservation, error) {
	room, err := c.overflow.Reserve(ctx, size)
	if err != nil {
		return nil, err
	}
	return spillablePut{room, c}, nil
}

type spillablePut struct {
	transaction.Reservation
	into *spillable
}

func (p spillablePut) Commit(ctx context.Context, put transaction.Put) error {
	defer p.into.changed()
	put.Bookmarks = nil
	return p.Reservation.Commit(ctx, put)
}

func (c *spillable) changed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes++
	c.signal.Wake()
}

func (c *spillable) Take(ctx context.Context, limit pipeline.Size) (transaction.Take, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		seen := c.changes
		c.mu.Unlock()
		take, err := c.takeNow(limit)
		c.mu.Lock()
		if take != nil || err != nil {
			return take, err
		}
		if err := c.signal.Until(ctx, &c.mu, func() bool { return c.changes != seen }); err != nil {
			return nil, err
		}
	}
}

// takeNow returns nil if nothing is waiting.
func (c *spillable) takeNow(limit pipeline.Size) (transaction.Take, error) {
	c.taking.Lock()
	defer c.taking.Unlock()
	// Look at the overflow first. Events that reach it later may be newer than some that reach memory after memory was
	// found empty, and must not be taken before those.
	hadOverflow := c.overflow.Backlog().Events > 0
	for i, from := range []taker{c.saved, c.memory, c.overflow} {
		if i == 2 && !hadOverflow {
			break
		}
		if t, err := from.Take(noWait, limit); err == nil {
			return spillableTake{t, c}, nil
		} else if !errors.Is(err, context.Canceled) {
			return nil, err
		}
	}
	return nil, nil
}

type spillableTake struct {
	transaction.Take
	from *spillable
}

func (t spillableTake) Commit([]transaction.Bookmark) { t.Take.Commit(nil) }

func (t spillableTake) Postpone(indexes []int, _ []transaction.Bookmark) {
	t.Take.(queue.Postponer).Postpone(indexes, nil)
}

func (c *spillable) Resume() {
	c.saved.Resume()
	c.memory.Resume()
	c.overflow.Resume()
	c.changed()
}

func (t spillableTake) Rollback() {
	t.Take.Rollback()
	t.from.changed()
}

func (c *spillable) Backlog() (all transaction.Backlog) {
	memory := c.memory.Backlog()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed { // whatever is still there could not be saved
		memory = transaction.Backlog{Lost: int64(memory.Events)}
	}
	for _, part := range []transaction.Backlog{c.saved.Backlog(), memory, c.overflow.Backlog()} {
		all.Size = all.Plus(part.Size)
		all.Lost += part.Lost
		if all.Oldest.IsZero() {
			all.Oldest = part.Oldest
		}
	}
	return all
}

func (c *spillable) Drain(ctx context.Context) error {
	for c.Backlog().Events > 0 {
		if err := errors.Join(c.saved.Drain(ctx), c.memory.Drain(ctx), c.overflow.Drain(ctx)); err != nil {
			return ctx.Err()
		}
	}
	return nil
}

func (c *spillable) Close() error {
	err := save(c.memory, c.saved)
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	return errors.Join(err, c.saved.Close(), c.overflow.Close(), c.lock.Unlock())
}
