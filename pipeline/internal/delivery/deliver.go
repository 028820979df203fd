package delivery

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// delivery is one take on its way out, perhaps through several attempts and several sinks.
type delivery struct {
	*Group
	take    transaction.Take // nil for a replay
	whole   *pipeline.Batch
	pending *pipeline.Batch // the events that have no outcome yet
	places  []int           // where those stand in whole; nil if they are all of it
	behind  []int           // the events of whole that are postponed untried, to keep their order
	offers  int             // how many sinks have been passed over because they postponed events
	results []result        // counted only once the take is committed

	rewindsBefore int64 // the group's rewinds when the take began
	// deferred says that a sink has written the events and will commit them later. The take is then the sink's to end.
	deferred bool
}

// deliver tries until each event is written, postponed or rejected, or stop ends. The caller has called enqueue.
func (d *delivery) deliver(stop context.Context) {
	for {
		slot, err := d.scheduler.acquire(stop)
		if err != nil {
			break
		}
		if again, _ := d.attempt(stop, slot); !again { // health has the error
			break
		}
	}
	if !d.deferred {
		d.take.Rollback() // does nothing after a commit
	}
}

// attempt gives the pending events to one sink, and releases its slot. If another attempt should follow, it has called
// enqueue for that.
func (d *delivery) attempt(stop context.Context, slot *slot) (again bool, err error) {
	defer slot.release()
	if d.overtook() {
		d.take.Rollback()
		return false, nil
	}
	m := slot.member
	before := d.pending.Len()
	if m.commits() {
		err = d.writeAndCommit(stop, slot)
	} else {
		err = d.writeAndFinish(stop, slot)
	}
	if err == nil {
		return false, nil
	}

	// A sink that commits starts over from its last commit, so what it wrote earlier must come before these events again.
	rewound := m.commits() && d.rewind(slot)
	if stop.Err() != nil {
		return false, err
	}
	m.Count("failed_writes", 1)
	madeProgress := d.pending.Len() < before
	if !madeProgress {
		m.Env.Health.Report("delivery", err)
	}
	d.scheduler.fail(m, madeProgress)
	if rewound && d.take != nil {
		d.take.Rollback()
		return false, err
	}
	d.scheduler.enqueue()
	return true, err
}

// writeAndFinish is an attempt at a sink whose writes are final.
func (d *delivery) writeAndFinish(stop context.Context, slot *slot) error {
	m := slot.member
	outcomes, err := d.write(slot)
	if err != nil {
		return err
	}
	d.results = append(d.results, d.resultOf(m, outcomes))
	if len(outcomes.Pending) > 0 {
		d.keepPending(func(i int) bool { return outcomes.Pending[i] })
		return outcomes.Cause
	}
	if err := d.storeLetters(stop); err != nil {
		d.results = d.results[:len(d.results)-1]
		return err
	}
	d.count()
	d.endTake(nil)
	d.reportSuccess(m, d.tookSome())
	return nil
}

// write calls the sink's Write with the pending events. After an error none of them is known to be written.
func (d *delivery) write(slot *slot) (*pipeline.Outcomes, error) {
	m := slot.member
	batch := d.pending
	if !m.wantsArrival {
		batch = stage.WithoutArrival(batch)
	}
	m.Count("attempted_events", batch.Len())
	m.Tap.Show(batch)
	ctx := d.writesExpired
	if d.take == nil {
		ctx = batches.WithReplay(ctx)
	}

	evidence := d.postponed.evidence()
	start := time.Now()
	err := slot.call(ctx, func(ctx context.Context, sink pipeline.Sink) error { return sink.Write(ctx, batch) })
	m.Count("busy_nanoseconds", int(time.Since(start)))
	if slot.hung != nil {
		batches.Pin(d.whole)
	}

	outcomes, partial := errors.AsType[*pipeline.Outcomes](err)
	if err == nil {
		outcomes = new(pipeline.Outcomes)
	} else if !partial {
		return nil, err
	}
	d.decidePostponed(m, outcomes, evidence)
	return outcomes, nil
}

// decidePostponed decides which of the events that a sink has postponed are rejected, and which are tried again at once.
func (d *delivery) decidePostponed(m *Member, outcomes *pipeline.Outcomes, evidence int) {
	if d.take == nil { // a replayed letter waits in the store
		for i, why := range outcomes.Postponed {
			outcomes.Reject(i, why.Cause.Error())
		}
		outcomes.Postponed = nil
		return
	}
	patient := d.canPostpone() && !d.postponed.crowded(d.Channel.Traits().Capacity)
	d.postponed.rejectSuspects(d.pending, outcomes, evidence, patient)
	if len(outcomes.Postponed) == 0 {
		return
	}
	// Another sink of the group may take them, unless this one has written a part that it must commit first.
	failsOver := d.offers < len(d.Members)-1 && (!m.commits() || len(outcomes.Postponed) == d.pending.Len())
	if failsOver || !d.canPostpone() {
		d.offers++
		for i, why := range outcomes.Postponed {
			outcomes.Retry(i, why.Cause)
		}
		outcomes.Postponed = nil
	}
}

// reportSuccess notes that a sink's attempt has left nothing to try again at once.
func (g *Group) reportSuccess(m *Member, tookSome bool) {
	if tookSome {
		g.scheduler.succeed(m)
	}
	m.Env.Health.Report("delivery", nil)
	g.reportPostponed(m)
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
	d.pending = batches.View(d.pending, func(e pipeline.Event) bool {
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
	d.behind = indexes
	d.keepPending(func(i int) bool {
		_, held := slices.BinarySearch(indexes, i)
		return !held
	})
}
