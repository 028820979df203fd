package checkpoint

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/sealed"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Ledger is one sink's part of a store of bookmarks. It implements [transaction.Ledger].
type Ledger struct {
	sealed.Interface

	// Store holds the sink's bookmarks, under its [LedgerPrefix].
	Store  transaction.Bookmarker
	place  Place
	prefix string

	losing  sync.Mutex
	account *stage.Record
}

// LedgerPrefix returns what the keys of a sink's bookmarks start with.
func LedgerPrefix(sink string) string { return "sink/" + sink + "/" }

// OpenLedger returns the ledger of a sink that drains a channel, or nil if the sink does not commit.
// dataDir opens the store in the data directory.
func OpenLedger(sink *config.Sink, account *stage.Record, channel transaction.Channel, dataDir func() (transaction.Bookmarker, error)) (*Ledger, error) {
	l := &Ledger{place: PlaceOf(sink, channel), prefix: LedgerPrefix(sink.Name), account: account}
	var err error
	switch l.place {
	case Nowhere:
		return nil, nil
	case InChannel:
		l.Store = channel.(transaction.Bookmarker)
	case InDataDir:
		l.Store, err = dataDir()
	}
	return l, err
}

// Recover lets a new value of the sink make its output agree with the ledger.
func (l *Ledger) Recover(ctx context.Context, sink transaction.Committer) error {
	// The sink is about to act on the bookmarks, so a crash must no longer be able to undo their commits.
	if len(l.Bookmarks()) > 0 {
		if err := l.Store.Record(); err != nil {
			return err
		}
	}
	return sink.Recover(ctx, l)
}

// Bookmarks implements [transaction.Ledger].
func (l *Ledger) Bookmarks() []transaction.Bookmark {
	bookmarks := l.Store.Bookmarks(l.prefix)
	for i := range bookmarks {
		bookmarks[i].Key = strings.TrimPrefix(bookmarks[i].Key, l.prefix)
	}
	return bookmarks
}

// Record implements [transaction.Ledger].
func (l *Ledger) Record(bookmarks ...transaction.Bookmark) error {
	return l.Store.Record(l.withPrefix(bookmarks)...)
}

// Lose takes events back from those that count as delivered. Any beyond that are an earlier run's.
func (l *Ledger) Lose(events int) {
	l.losing.Lock()
	defer l.losing.Unlock()
	delivered := min(int64(events), l.account.Out.Load())
	l.account.Out.Add(-delivered)
	l.account.Opening.Add(int64(events) - delivered)
	l.account.Lost.Add(int64(events))
}

// withPrefix returns copies of the sink's bookmarks, as the store keeps them.
func (l *Ledger) withPrefix(bookmarks []transaction.Bookmark) (stored []transaction.Bookmark) {
	for _, b := range bookmarks {
		stored = append(stored, transaction.Bookmark{Key: l.prefix + b.Key, Value: slices.Clone(b.Value), Suspect: b.Suspect})
	}
	return stored
}
