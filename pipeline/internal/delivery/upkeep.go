package delivery

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// dueEvery is how often an idle sink is asked whether a commit is due.
	dueEvery = 250 * time.Millisecond
	// finishWithin bounds a sink's closing, which comes on top of the shutdown timeout. A sink that still has events to
	// commit gets its own timeout, if that is longer.
	finishWithin = 5 * time.Second
	// finishEachWithin is added for each bookmark, which stands for an unfinished file.
	finishEachWithin = 2 * time.Millisecond
)

// finishingFiles is the activity under which health shows a commit's failure, unless that makes a write fail.
const finishingFiles = "finishing files"

// keepCommitting recovers a sink that commits at the start, and lets it commit while no events come.
func (g *Group) keepCommitting(stop context.Context, m *Member) {
	backoff := pipeline.Backoff{Min: dueEvery}
	var seen *delivery // the sink's latest at the look before
	for {
		var err error
		if slot := g.scheduler.acquireIdle(m); slot != nil {
			latest := m.uncommitted.latest()
			err = g.commitIfDue(stop, slot, latest != nil && latest == seen)
			seen = m.uncommitted.latest()
			slot.release()
			m.Env.Health.Report(finishingFiles, err)
		}
		if err == nil {
			backoff.Reset()
		}
		if backoff.Wait(stop) != nil {
			return
		}
	}
}

// latest returns the last of the deliveries, or nil.
func (u uncommitted) latest() *delivery {
	if len(u.deliveries) == 0 {
		return nil
	}
	return u.deliveries[len(u.deliveries)-1]
}

// commitIfDue commits if the sink wants that. idle says that it has uncommitted events, and has got no more for a
// while: it then also commits if someone is waiting for the channel to empty, or to have room.
func (g *Group) commitIfDue(stop context.Context, slot *slot, idle bool) error {
	due, err := slot.due(g.writesExpired)
	awaited := idle && (slot.member.Env.Drain || g.Channel.Draining() || g.fillsHalf(g.Channel.Backlog().Size))
	if err == nil && (due || awaited) {
		_, err = g.commit(stop, slot, false)
	}
	if err != nil {
		g.rewind(slot)
	}
	return err
}

// finish closes a sink, after its last commit if it commits.
func (g *Group) finish(m *Member) error {
	slot := g.scheduler.acquireIdle(m)
	if slot == nil {
		go g.closeWhenIdle(m)
		return fmt.Errorf("%s: a write still hangs", m.Component)
	}
	defer slot.release()
	limit := finishWithin
	if m.commits() {
		limit += time.Duration(len(m.ledger.Bookmarks())) * finishEachWithin
	}
	if m.uncommitted.latest() != nil {
		limit = max(limit, m.config.Timeout)
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()

	var err error
	rewound := false
	if m.commits() {
		_, err = g.commit(ctx, slot, true)
		rewound = g.rewind(slot)
	}
	err = cmp.Or(err, slot.closeSink(ctx))
	nothingLeft := m.commits() && !rewound && len(m.ledger.Bookmarks()) == 0 // as when it could never open
	if err != nil && !nothingLeft {
		return fmt.Errorf("%s: %w", m.Component, err)
	}
	return nil
}

// closeWhenIdle closes a sink once the calls that hang have returned.
func (g *Group) closeWhenIdle(m *Member) {
	slot := g.scheduler.acquireWhenIdle(m)
	defer slot.release()
	if err := slot.closeSink(context.Background()); err != nil {
		m.Env.Log.Warn("closing the sink failed", "error", err)
	}
}
