// Package delivery drains a channel into a group of sinks, which is usually a group of one. Deadlines, backoff,
// failover, parallel writes and dead letters are here, so that no sink has to know of them.
package delivery

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Group is the sinks that share the work of one channel.
type Group struct {
	Name    string
	Members []*Member

	Parts
	limit     pipeline.Size
	scheduler *scheduler
	started   chan struct{}
	// stop and writesExpired are set once started.
	stop, writesExpired context.Context

	postponed     *postponed
	order         func(pipeline.Event) string
	interruptTake atomic.Pointer[context.CancelFunc]

	// rewinds counts the times that uncommitted events went back into the channel.
	rewinds atomic.Int64
	// storedLetters holds the ids of rejected events that are dead letters already, but still in the channel.
	storedLetters sync.Map

	admitting sync.Mutex // keeps a replay from starting once Run waits for them
	replaying sync.WaitGroup
	replays   atomic.Int32
}

// Parts is what a group is made from.
type Parts struct {
	Config   *config.Group
	NewStage func(*config.Component) *stage.Stage
	Channel  *stage.Channel
	// Sources names those that fill the channel, for dead letters.
	Sources func() string
	Dead    *deadletter.Store
	// Ledger returns where sinks that commit keep their bookmarks if the channel cannot.
	Ledger func() (transaction.Bookmarker, error)
}

// New returns a group. Its sinks open in [Group.Run].
func New(parts Parts) (*Group, error) {
	g := &Group{Name: parts.Config.Name, Parts: parts, started: make(chan struct{})}
	g.limit = pipeline.Size{Events: math.MaxInt, Bytes: math.MaxInt64}
	for _, sink := range parts.Config.Members {
		m, err := newMember(sink, parts)
		if err != nil {
			return nil, err
		}
		g.Members = append(g.Members, m)
		g.limit = g.limit.Min(sink.Limit())
		if g.order == nil {
			g.order = sink.Traits().OrderKey
		}
	}
	g.postponed = newPostponed(min(parts.Config.MaxPenalty, maxRoundPause), g.Members[0].Env.Drain)
	g.NewStage = nil // it may hold on to a whole config
	g.scheduler = newScheduler(parts.Config, g.Members, &parts.Channel.FailingGroups)
	return g, nil
}

// Run delivers until stop ends. It lets the writes in flight finish until writesExpired ends, and then closes the sinks.
func (g *Group) Run(stop, writesExpired context.Context) error {
	g.stop = stop
	g.writesExpired = writesExpired
	close(g.started)
	g.Channel.Groups.Add(1)
	defer g.Channel.Groups.Add(-1)
	defer g.scheduler.close()
	var running sync.WaitGroup
	for _, m := range g.Members {
		if m.commits() {
			running.Go(func() { g.keepCommitting(stop, m) })
		}
	}
	// A take starts only when a sink is ready and no earlier one is waiting. That keeps a lone sink's order.
	for g.scheduler.awaitIdle(stop) == nil {
		if d := g.nextDelivery(stop); d != nil {
			g.scheduler.enqueue()
			running.Go(func() { d.deliver(stop) })
		}
	}
	running.Wait()
	g.resume()
	g.awaitReplays()

	errs := make([]error, len(g.Members))
	for i, m := range g.Members {
		running.Go(func() { errs[i] = g.finish(m) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// nextDelivery waits for a take. It returns nil if that gave nothing to write.
func (g *Group) nextDelivery(stop context.Context) *delivery {
	rewinds := g.rewinds.Load()
	take := g.nextTake(stop)
	if take == nil {
		return nil
	}
	d := &delivery{Group: g, take: take, whole: take.Batch(), pending: take.Batch(), rewindsBefore: rewinds}
	d.holdBack(g.postponed.behind(d.whole, g.orderKey))
	if d.pending.Len() == 0 {
		d.endTake(nil)
		return nil
	}
	return d
}

// Limit returns the bound on a batch.
func (g *Group) Limit() pipeline.Size { return g.limit }

// Active returns the sink that last delivered, or nil.
func (g *Group) Active() *Member { return g.scheduler.active.Load() }
