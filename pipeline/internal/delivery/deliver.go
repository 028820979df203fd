package delivery

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
)

// delivery is one take on its way out, perhaps through several attempts and several sinks.
type delivery struct {
	*Group
	take    pipeline.Take // nil for a replay
	whole   *pipeline.Batch
	pending *pipeline.Batch // the events that have no outcome yet
	letters deadletter.Letters
	tallies []tally // counted only once the take is committed
}

type tally struct {
	member              *Member
	delivered, rejected int
}

// deliver tries until each event is delivered or rejected, and then commits. The caller has joined the roster.
func (g *Group) deliver(stop context.Context, take pipeline.Take) {
	d := &delivery{Group: g, take: take, whole: take.Batch(), pending: take.Batch()}
	for {
		m, err := g.roster.acquire(stop)
		if err != nil {
			return
		}
		if done, _ := d.attempt(stop, m); done { // it fails only when stopping
			return
		}
	}
}

// attempt gives the pending events to one sink, and releases it. If it is not done it has joined the roster again,
// and returns why.
func (d *delivery) attempt(stop context.Context, m *Member) (done bool, err error) {
	shift := d.shift(m)
	defer shift.end()
	batch, before := d.pending, d.pending.Len()
	m.Count("attempted_events", before)
	m.Tap.Show(batch)
	start := time.Now()
	err = shift.call(d.abort, func(ctx context.Context, sink pipeline.Sink) error {
		m.ledger.forget()
		return sink.Write(ctx, batch)
	})
	m.Count("busy_nanoseconds", int(time.Since(start)))
	if shift.hung != nil {
		d.whole.Pin()
	}

	outcomes, partial := errors.AsType[*pipeline.Outcomes](err)
	if !partial {
		outcomes = new(pipeline.Outcomes)
	}
	if err == nil || partial && len(outcomes.Pending) == 0 {
		if err = d.commit(stop, m, outcomes); err == nil {
			d.roster.succeed(m)
			m.Env.Health.Report("delivery", nil)
			if m.ledger != nil {
				m.Env.Health.Report("finishing files", shift.roll(d.abort, false))
			}
			return true, nil
		}
	} else if partial && m.ledger == nil {
		d.note(m, outcomes)
		d.pending = d.pending.View(func(e pipeline.Event) bool { return outcomes.Pending[e.Index()] })
		err = outcomes.Cause
	}

	shift.spoilt = shift.spoilt || m.ledger != nil
	if stop.Err() != nil {
		return true, err
	}
	m.Count("failed_writes", 1)
	madeProgress := d.pending.Len() < before
	if !madeProgress {
		m.Env.Health.Report("delivery", err)
	}
	d.roster.fail(m, madeProgress)
	return false, err
}

// note keeps the outcomes of the pending events that need no other attempt.
func (d *delivery) note(m *Member, outcomes *pipeline.Outcomes) {
	t := tally{member: m, delivered: d.pending.Len()}
	if len(outcomes.Pending)+len(outcomes.Rejected) > 0 {
		for e := range d.pending.All() {
			if outcomes.Pending[e.Index()] {
				t.delivered--
			} else if reason, rejected := outcomes.Rejected[e.Index()]; rejected {
				d.letters.Add(pipeline.Failure{Event: e, Reason: reason}, d.Sources(), m.Stage, nil)
				t.delivered, t.rejected = t.delivered-1, t.rejected+1
			}
		}
	}
	d.tallies = append(d.tallies, t)
}

// commit ends the delivery after m's write left nothing pending: dead letters first, then the take.
func (d *delivery) commit(stop context.Context, m *Member, outcomes *pipeline.Outcomes) error {
	bookmarks := m.ledger.forget()
	if len(bookmarks) > 0 && (d.take == nil || !m.ledger.inChannel) {
		if err := m.ledger.store.Record(bookmarks...); err != nil {
			return err
		}
		bookmarks = nil
	}
	d.note(m, outcomes)
	if d.letters.Len() > 0 && d.take != nil {
		// A replay, which would make room for the letters, needs the sink that this delivery holds.
		options := deadletter.PutOptions{Drains: d.Config.Channel(), Urgent: func() bool { return d.replays.Load() > 0 }}
		if err := d.Dead.PutAndWait(stop, d.letters, options); err != nil {
			return err
		}
	}

	if m.Count("batches", 1); d.whole.Full(d.limit) {
		m.Count("full_batches", 1)
	}
	d.count()
	if d.take != nil {
		d.Channel.Out.Add(int64(d.whole.Len()))
		d.take.Commit(bookmarks)
	}
	return nil
}

// count adds the outcomes to the sinks' accounts.
func (d *delivery) count() {
	for _, t := range d.tallies {
		t.member.In.Add(int64(t.delivered + t.rejected))
		t.member.Out.Add(int64(t.delivered))
		t.member.DeadLettered.Add(int64(t.rejected))
		if d.take == nil {
			t.member.Replayed.Add(int64(t.delivered + t.rejected))
		} else if put := d.take.Oldest(); !put.IsZero() {
			t.member.Latency.Observe(time.Since(put), t.delivered)
		}
	}
}
