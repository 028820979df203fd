package channels

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"math"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

//go:embed file.toml
var fileSample string

// File is the channel type "file".
var File = transaction.DefineChannel[file]("file", fileSample)

var unbounded = pipeline.Size{Events: math.MaxInt / 2, Bytes: math.MaxInt64 / 2}

// storage holds the keys of a channel that uses the disk.
type storage struct {
	Capacity int            `toml:"capacity" default:"1000000000" min:"1"`
	MaxBytes pipeline.Bytes `toml:"max_bytes" default:"10GiB" min:"1KiB"`
	Path     pipeline.Path  `toml:"path"`
}

func (s storage) capacity() pipeline.Size {
	return pipeline.Size{Events: s.Capacity, Bytes: int64(s.MaxBytes)}
}

func (s storage) dir(dataDir string) string { return cmp.Or(string(s.Path), dataDir) }

// Stored is a channel whose events can be read from disk while it is closed, or open in another process.
type Stored interface {
	// Journals returns the directories that hold them, in the order they are taken. dataDir is the channel's.
	Journals(dataDir string) []string
	// Verify repairs, or counts as lost, what another program has removed while the channel is open.
	Verify() error
	// Ledger returns the store in which sinks may have left bookmarks, even if a channel of another type used the
	// directory before.
	Ledger() transaction.Bookmarker
}

// FileAt returns a file channel, not yet open, on the journal that a directory holds.
func FileAt(dir string) transaction.Channel {
	return &file{storage: storage{Capacity: unbounded.Events, MaxBytes: pipeline.Bytes(unbounded.Bytes), Path: pipeline.Path(dir)}}
}

type file struct {
	storage
	*journal.Journal
	lock *disk.Lock
}

func (c *file) Traits() transaction.ChannelTraits {
	return transaction.ChannelTraits{Capacity: c.capacity(), Durable: true, KeptOnClose: true}
}

func (c *file) Journals(dataDir string) []string { return []string{c.dir(dataDir)} }

func (c *file) Open(_ context.Context, env pipeline.Env) (err error) {
	dir := c.dir(env.DataDir)
	if c.lock, err = disk.LockDir(dir, "channel "+env.Name); err != nil {
		return err
	}
	if c.Journal, err = journal.Open(journal.Options{Dir: dir, Capacity: c.capacity(), Log: env.Log}); err != nil {
		return errors.Join(err, c.lock.Unlock())
	}
	return nil
}

func (c *file) Resizer(newer any) func() {
	if to, ok := newer.(*file); ok && to.Path == c.Path {
		return func() { c.Resize(to.capacity()) }
	}
	return nil
}

func (c *file) Overfill() { c.Resize(unbounded) }

func (c *file) Verify() error { return errors.Join(c.lock.Renew(), c.Journal.Verify()) }

func (c *file) Ledger() transaction.Bookmarker { return c }

func (c *file) Close() error { return errors.Join(c.Journal.Close(), c.lock.Unlock()) }
