package agenttest

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline/internal/sealed"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Ledger is a [transaction.Ledger] in memory, for a test that calls a [transaction.Committer] itself. To test recovery, give
// the same ledger to a new value of the sink. The zero value is empty.
type Ledger struct {
	sealed.Interface

	// Lost counts the events that the sink has reported as lost.
	Lost      atomic.Int64
	bookmarks map[string]transaction.Bookmark
}

// Bookmarks implements [transaction.Ledger].
func (l *Ledger) Bookmarks() (all []transaction.Bookmark) {
	for _, key := range slices.Sorted(maps.Keys(l.bookmarks)) {
		all = append(all, l.bookmarks[key])
	}
	return all
}

// Record implements [transaction.Ledger].
func (l *Ledger) Record(bookmarks ...transaction.Bookmark) error {
	if l.bookmarks == nil {
		l.bookmarks = map[string]transaction.Bookmark{}
	}
	for _, b := range bookmarks {
		b.Value = slices.Clone(b.Value)
		l.bookmarks[b.Key] = b
		if b.Value == nil {
			delete(l.bookmarks, b.Key)
		}
	}
	return nil
}

// Lose implements [transaction.Ledger].
func (l *Ledger) Lose(events int) { l.Lost.Add(int64(events)) }

// Checkpoint returns what to give to the sink's Commit. last says that a planned stop follows.
func (l *Ledger) Checkpoint(last bool) transaction.Checkpoint {
	return checkpoint{ledger: l, last: last}
}

type checkpoint struct {
	sealed.Interface
	ledger *Ledger
	last   bool
}

func (c checkpoint) Store(bookmarks ...transaction.Bookmark) error {
	return c.ledger.Record(bookmarks...)
}
func (c checkpoint) Last() bool { return c.last }
