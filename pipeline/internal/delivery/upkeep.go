package delivery

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	rollEvery = 250 * time.Millisecond
	// finishWithin bounds a sink's closing, which comes on top of the shutdown timeout.
	finishWithin = 5 * time.Second
	// finishEachWithin is added for each unfinished file.
	finishEachWithin = 2 * time.Millisecond
)

// maintain recovers a file sink at the start, and lets it roll while no events come.
func (g *Group) maintain(stop context.Context, m *Member) {
	backoff := pipeline.Backoff{Min: rollEvery}
	for m.ledger != nil {
		if g.roster.borrow(m) {
			shift := g.shift(m)
			err := shift.roll(g.abort, false)
			shift.end()
			if m.Env.Health.Report("finishing files", err); err == nil {
				backoff.Reset()
			}
		} else {
			backoff.Reset()
		}
		if backoff.Wait(stop) != nil {
			return
		}
	}
}

// finish closes a sink, after a file sink has finished its files.
func (g *Group) finish(m *Member) error {
	if !g.roster.borrow(m) {
		return fmt.Errorf("%s: a write still hangs", m.Component)
	}
	limit := finishWithin
	if m.ledger != nil {
		limit += time.Duration(len(m.ledger.Bookmarks())) * finishEachWithin
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	shift := g.shift(m)
	defer shift.end()
	if m.ledger == nil && m.current == nil {
		return nil
	}
	// Closing is part of the call, so that it too is bounded.
	err := shift.call(ctx, func(ctx context.Context, sink pipeline.Sink) (err error) {
		if files, ok := sink.(pipeline.FileSink); ok {
			err = files.Roll(ctx, true)
		}
		used := shift.used
		shift.used = nil
		if closing := m.drop(used, true); err == nil {
			err = closing
		}
		return err
	})
	if err != nil && m.ledger != nil && len(m.ledger.Bookmarks()) == 0 {
		return nil // it could not even open, and has no file to finish
	} else if err != nil {
		return fmt.Errorf("%s: %w", m.Component, err)
	}
	return nil
}
