package delivery

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// delivery is one take on its way out, perhaps through several attempts and several sinks.
type delivery struct {
	*Group
	take    pipeline.Take // nil for a replay
	whole   *pipeline.Batch
	pending *pipeline.Batch // the events that have no outcome yet
	places  []int           // where those stand in whole; nil if they are all of it
	waiting []int           // the events of whole that are to be postponed
	offers  int             // how many sinks have been passed over because they postponed events
	letters deadletter.Letters
	tallies []tally // counted only once the take is committed
}

type tally struct {
	member              *Member
	delivered, rejected int
}

// deliver tries until each event is delivered, postponed or rejected, and then commits. The caller has joined the roster.
func (d *delivery) deliver(stop context.Context) {
	for {
		m, err := d.roster.acquire(stop)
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
	if !m.wantsArrival {
		batch = stage.WithoutArrival(batch)
	}
	m.Count("attempted_events", before)
	m.Tap.Show(batch)
	start, evidence := time.Now(), d.postponed.evidence()
	err = shift.call(d.abort, func(ctx context.Context, sink pipeline.Sink) error {
		m.ledger.forget()
		if d.take == nil {
			ctx = pipeline.WithReplay(ctx)
		}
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
	if err == nil || partial {
		d.judge(m, outcomes, evidence)
	}
	if err == nil || partial && len(outcomes.Pending) == 0 {
		tookSome := len(outcomes.Postponed) < before
		if err = d.commit(stop, m, outcomes); err == nil {
			if tookSome {
				d.roster.succeed(m)
			}
			m.Env.Health.Report("delivery", nil)
			d.reportPostponed(m)
			if m.ledger != nil {
				m.Env.Health.Report("finishing files", shift.roll(d.abort, false))
			}
			return true, nil
		}
	} else if partial {
		err = outcomes.Cause
		if m.ledger == nil {
			d.note(m, outcomes)
			d.keepPending(func(i int) bool { return outcomes.Pending[i] })
		}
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

// judge decides which of the events that a sink has postponed are rejected, and which are tried again at once.
func (d *delivery) judge(m *Member, outcomes *pipeline.Outcomes, evidence int) {
	if d.take == nil { // a replayed letter waits in the store
		for i, why := range outcomes.Postponed {
			outcomes.Reject(i, why.Cause.Error())
		}
		outcomes.Postponed = nil
		return
	}
	patient := d.canPostpone() && !d.postponed.crowded(d.Channel.Traits().Capacity)
	d.postponed.judge(d.pending, outcomes, evidence, patient)
	if len(outcomes.Postponed) == 0 {
		return
	}
	// Another sink of the group may take them, unless a file sink has written a part that must be committed first.
	failsOver := d.offers < len(d.Members)-1 && (m.ledger == nil || len(outcomes.Postponed) == d.pending.Len())
	if failsOver || !d.canPostpone() {
		d.offers++
		for i, why := range outcomes.Postponed {
			outcomes.Retry(i, why.Cause)
		}
		outcomes.Postponed = nil
	}
}

// place returns where a pending event stands in the whole batch.
func (d *delivery) place(i int) int {
	if d.places == nil {
		return i
	}
	return d.places[i]
}

// keepPending narrows the pending events down.
func (d *delivery) keepPending(keep func(index int) bool) {
	places := []int{}
	d.pending = d.pending.View(func(e pipeline.Event) bool {
		kept := keep(e.Index())
		if kept {
			places = append(places, d.place(e.Index()))
		}
		return kept
	})
	d.places = places
}

// holdBack postpones some events of a new take without trying them.
func (d *delivery) holdBack(indexes []int) {
	if len(indexes) == 0 {
		return
	}
	d.waiting = indexes
	d.keepPending(func(i int) bool {
		_, held := slices.BinarySearch(indexes, i)
		return !held
	})
}

// note keeps the outcomes of the pending events that need no other attempt now.
func (d *delivery) note(m *Member, outcomes *pipeline.Outcomes) {
	t := tally{member: m, delivered: d.pending.Len()}
	if outcomes.Err() != nil {
		t.delivered = 0
		for e := range d.pending.All() {
			reason, rejected := outcomes.Rejected[e.Index()]
			_, postponed := outcomes.Postponed[e.Index()]
			switch {
			case outcomes.Pending[e.Index()]:
			case postponed:
				d.waiting = append(d.waiting, d.place(e.Index()))
			case rejected:
				d.letters.Add(pipeline.Failure{Event: e, Reason: reason}, d.Sources(), m.Stage, nil)
				t.rejected++
			default:
				t.delivered++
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
	if d.take == nil {
		return nil
	}
	d.Channel.Out.Add(int64(d.whole.Len() - len(d.waiting)))
	if len(d.waiting) == 0 {
		d.take.Commit(bookmarks)
		return nil
	}
	slices.Sort(d.waiting)
	d.postpone(d.take, d.waiting, bookmarks)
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
