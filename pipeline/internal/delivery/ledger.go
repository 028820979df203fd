package delivery

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// ledger is a file sink's part of a store of bookmarks. Only the holder of the sink's one slot uses it.
type ledger struct {
	store     pipeline.Bookmarker
	inChannel bool // so staged bookmarks go with the take's commit
	prefix    string
	staged    []pipeline.Bookmark

	losing  sync.Mutex
	account *stage.Record
}

// LedgerPrefix returns what the keys of a sink's bookmarks start with.
func LedgerPrefix(sink string) string { return "sink/" + sink + "/" }

// LedgerStore returns where the sink keeps its bookmarks, or nil if it is no file sink.
func (m *Member) LedgerStore() pipeline.Bookmarker {
	if m.ledger == nil {
		return nil
	}
	return m.ledger.store
}

func newLedger(sink *stage.Stage, parts Parts) (l *ledger, err error) {
	l = &ledger{prefix: LedgerPrefix(sink.Name), account: sink.Record}
	if l.store, l.inChannel = parts.Channel.Channel.(pipeline.Bookmarker); !l.inChannel {
		l.store, err = parts.Ledger()
	}
	return l, err
}

func (l *ledger) recover(ctx context.Context, sink pipeline.FileSink) error {
	if len(l.Bookmarks()) > 0 {
		if err := l.store.Record(); err != nil { // files are about to be cut and renamed on the strength of them
			return err
		}
	}
	return sink.Recover(ctx, l)
}

func (l *ledger) Bookmarks() []pipeline.Bookmark {
	bookmarks := l.store.Bookmarks(l.prefix)
	for i := range bookmarks {
		bookmarks[i].Key = strings.TrimPrefix(bookmarks[i].Key, l.prefix)
	}
	return bookmarks
}

func (l *ledger) Stage(bookmark pipeline.Bookmark) { l.staged = append(l.staged, l.own(bookmark)) }

func (l *ledger) Record(bookmarks ...pipeline.Bookmark) error {
	owned := make([]pipeline.Bookmark, len(bookmarks))
	for i, b := range bookmarks {
		owned[i] = l.own(b)
	}
	return l.store.Record(owned...)
}

// Lose takes events back from those that count as delivered. Any beyond that are an earlier run's.
func (l *ledger) Lose(events int) {
	l.losing.Lock()
	defer l.losing.Unlock()
	delivered := min(int64(events), l.account.Out.Load())
	l.account.Out.Add(-delivered)
	l.account.Opening.Add(int64(events) - delivered)
	l.account.Lost.Add(int64(events))
}

func (l *ledger) own(b pipeline.Bookmark) pipeline.Bookmark {
	return pipeline.Bookmark{Key: l.prefix + b.Key, Value: slices.Clone(b.Value), Suspect: b.Suspect}
}

// forget empties the stage, and returns what it held. A nil ledger holds nothing.
func (l *ledger) forget() (staged []pipeline.Bookmark) {
	if l != nil {
		staged, l.staged = l.staged, nil
	}
	return staged
}
