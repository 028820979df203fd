package delivery

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// maxRoundPause bounds the time between two attempts at postponed events.
const maxRoundPause = 5 * time.Second

// nextTake waits for a take. It returns nil when it has begun a round of the postponed events instead, or should
// look again at when the next is due.
func (g *Group) nextTake(stop context.Context) (take transaction.Take) {
	ctx, cancel := context.WithCancel(stop)
	defer cancel()
	g.interruptTake.Store(&cancel)

	due, full := g.postponed.next(g.maxPassed())
	if !due.IsZero() {
		if !time.Now().Before(due) {
			g.postponed.beginRound()
			g.resume()
			g.reportPostponed(nil)
			return nil
		}
		defer time.AfterFunc(time.Until(due), cancel).Stop()
	}
	if full {
		<-ctx.Done()
		return nil
	}
	err := stage.Retry(ctx, g.Channel.Env.Health, "taking events", func() (err error) {
		take, err = g.Channel.Take(ctx, g.limit)
		return err
	})
	if err != nil {
		return nil
	}
	return take
}

func (g *Group) maxPassed() int64 {
	if traits := g.Channel.Traits(); traits.KeptOnClose {
		return traits.Capacity.Bytes
	}
	return maxPassedInMemory
}

// canPostpone reports whether newer events can be taken past postponed ones. In a broker's channel they cannot.
func (g *Group) canPostpone() bool {
	_, can := g.Channel.Channel.(queue.Resumer)
	return can
}

func (g *Group) resume() {
	if g.canPostpone() {
		g.Channel.Channel.(queue.Resumer).Resume()
	}
}

// orderKey is that of the first sink that has one.
func (g *Group) orderKey(e pipeline.Event) string {
	if g.order == nil {
		return ""
	}
	return g.order(e)
}

// postpone commits a take, whose batch is b, but for the events at these indexes.
func (g *Group) postpone(take transaction.Take, b *pipeline.Batch, indexes []int, bookmarks []transaction.Bookmark) {
	g.postponed.add(b, indexes, g.orderKey)
	take.(queue.Postponer).Postpone(indexes, bookmarks)
	if interrupt := g.interruptTake.Load(); interrupt != nil {
		(*interrupt)()
	}
}

// reportPostponed shows in a sink's health why events wait. When none does, it clears every sink's.
func (g *Group) reportPostponed(at *Member) {
	events, err := g.postponed.problem()
	for _, m := range g.Members {
		if m == at || err == nil {
			m.postponedEvents.Store(int64(events))
			m.Env.Health.Report("delivering some events", err)
		}
	}
}
