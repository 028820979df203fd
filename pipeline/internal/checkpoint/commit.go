package checkpoint

import (
	"errors"
	"sync"

	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/internal/sealed"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

var errEnded = errors.New("the checkpoint is already stored, or the agent has given up on this commit")

// Written is the events that a sink has written since its last commit.
type Written interface {
	// InChannel returns how many of them a commit would remove from the channel. Replayed dead letters are in none.
	InChannel() int
	// Commit counts them as delivered, and removes them from the channel. It does that in one step with storing the
	// bookmarks, if there are any.
	Commit(bookmarks []transaction.Bookmark)
}

// CanSpan reports whether one checkpoint can cover this take and later ones. In the channel, that needs a commit of
// several takes in one step.
func (l *Ledger) CanSpan(take transaction.Take) bool {
	_, merges := take.(queue.Merger)
	return merges || l.place != InChannel
}

// Checkpoint is one call of a sink's Commit. It implements [transaction.Checkpoint].
type Checkpoint struct {
	sealed.Interface

	ledger  *Ledger
	written Written
	last    bool

	mu     sync.Mutex // a sink that hangs may call Store while the agent calls End
	ended  bool
	stored bool
}

// Begin returns the checkpoint that covers what the sink has written. last says that a planned stop follows.
func (l *Ledger) Begin(written Written, last bool) *Checkpoint {
	return &Checkpoint{ledger: l, written: written, last: last}
}

// Last implements [transaction.Checkpoint].
func (c *Checkpoint) Last() bool { return c.last }

// Store implements [transaction.Checkpoint].
func (c *Checkpoint) Store(bookmarks ...transaction.Bookmark) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended || c.stored {
		return errEnded
	}
	if c.ledger.place == InChannel && c.written.InChannel() > 0 {
		c.written.Commit(c.ledger.withPrefix(bookmarks))
		c.stored = true
		return nil
	}
	if len(bookmarks) > 0 {
		if err := c.ledger.Record(bookmarks...); err != nil {
			return err
		}
	}
	c.written.Commit(nil)
	c.stored = true
	return nil
}

// End reports whether the checkpoint was stored. If it was not, it never will be, and so the events can be written again.
func (c *Checkpoint) End() (stored bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	return c.stored
}
