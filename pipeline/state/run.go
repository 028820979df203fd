package state

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
	"github.com/sluice-stream/sluice/pipeline/state/internal/table"
)

// Step is what a filter must do next.
type Step int

// The steps.
const (
	// Done means that Intercept must return.
	Done Step = iota
	// EventStep is for [Run.Event].
	EventStep
	// TimerStep is for [Run.Timer].
	TimerStep
)

// Run is a filter's access to its state during one call of Intercept, on one goroutine.
//
// It hands out steps: each event in turn, and before it each timer that the event makes due. So the results never depend
// on where a batch ends. A step reads what the earlier ones wrote.
type Run struct {
	store     *Store
	table     *table.Table
	call      Call
	settings  *Settings
	evaluator expression.Evaluator

	latePolicy string
	limit      int64
	lateness   int64
	written    int64 // the table's, when the call began
	replay     bool
	clock      int64

	progress     progress
	originLatest int64 // the latest time from the batch's origin
	slowestOther int64 // the earliest such time of the other origins that are behind
	earlyUntil   int64 // event timers up to here fire, although the watermark has not come so far
	late         int64

	next     int   // the index of the event that comes next
	admitted bool  // that event has moved the time on, and waits for the timers before it
	nextTime int64 // its time
	more     bool

	step              Step
	now               int64 // what a time to live counts from
	expired           int64 // values that expire up to here are gone
	savepoint         table.Savepoint
	writtenBeforeStep int64
	fired             firedTimer
}

type runKey struct{}

// From returns the run in the context of a [Keeper]'s Intercept.
func From(ctx context.Context) *Run {
	r, _ := ctx.Value(runKey{}).(*Run)
	return r
}

func (s *Store) newRun(ctx context.Context, call Call) *Run {
	settings, hasTimers := call.Keeper.KeptState()
	return &Run{
		store:        s,
		table:        s.table,
		call:         call,
		settings:     settings,
		latePolicy:   settings.latePolicy(hasTimers),
		limit:        int64(settings.StateLimit),
		written:      s.table.Written(),
		lateness:     settings.lateness(),
		replay:       pipeline.IsReplay(ctx),
		clock:        clock.Now().UnixMilli(),
		progress:     s.progress,
		originLatest: s.latestFrom(call.Origin),
		slowestOther: s.slowest(call.Behind, call.Origin),
		earlyUntil:   unknown,
	}
}

// Next ends the current step, and begins the next. If the step's event has failed, its writes are void.
// It never hands out an event that is late, unless the config says so. Intercept must return an error as it is.
func (r *Run) Next() (Step, error) {
	if err := r.endStep(); err != nil {
		return Done, err
	}
	b := r.call.Batch
	if b.Len() == 0 {
		return r.nextWithoutEvent()
	}
	for ; r.next < b.Len(); r.next++ {
		if err := b.CheckGrowth(r.next); err != nil {
			return Done, cmp.Or(r.checkLimit(), err)
		}
		e := b.At(r.next)
		if r.replay && r.fireAgain(e) {
			r.next++
			return TimerStep, nil
		}
		if !r.admitted {
			r.nextTime, r.admitted = r.admit(e)
		}
		if !r.admitted {
			continue
		}
		// The timers of replayed events are mostly due at once. They wait, so that those of one window can meet.
		if !r.replay && r.fireDue() {
			return TimerStep, nil
		}
		r.admitted = false
		r.next++
		r.beginStep(EventStep, r.nextTime, max(r.nextTime, r.Watermark()))
		return EventStep, nil
	}
	return Done, r.checkLimit()
}

// maxCallBytes bounds what one call writes, including the values that it replaces again.
const maxCallBytes = 512 << 20

// timerBatchBytes is where the output of timers ends a batch that has no events.
const timerBatchBytes = 4 << 20

func (r *Run) nextWithoutEvent() (Step, error) {
	r.advanceWithoutEvent()
	if r.call.Batch.Memory() > timerBatchBytes {
		_, r.more = r.dueKind()
	} else if r.fireDue() {
		return TimerStep, nil
	}
	return Done, r.checkLimit()
}

func (r *Run) beginStep(step Step, now, expired int64) {
	r.step = step
	r.now = now
	r.expired = expired
	r.savepoint = r.table.Savepoint()
	r.writtenBeforeStep = r.table.Written()
}

// endStep fails if the call has written too much.
func (r *Run) endStep() error {
	switch r.step {
	case Done:
		return nil
	case EventStep:
		if _, failed := flat.Event(r.Event()).Failure(); failed {
			r.Undo()
		}
	case TimerStep:
		r.checkEmitted()
	}
	r.step = Done
	if r.table.Written()-r.written > maxCallBytes {
		return fmt.Errorf("one batch has written over %d MiB of state; lower the source's batch_size, "+
			"or spread a value that keeps growing over several keys", maxCallBytes>>20)
	}
	return nil
}

// checkLimit fails a call that has made a full state grow. The call that fills it succeeds, since one batch alone may.
func (r *Run) checkLimit() error {
	growth := r.table.Size().Bytes - r.store.reported.Bytes
	if r.store.gauges.bytes.Load() >= r.limit && growth > 0 && growth > r.table.ExpiredBytes(r.expiredUntil()) {
		return fmt.Errorf("the filter's state is full at %s, so its source is held back; "+
			"raise state_limit, or remove keys with `sluice state clear`", humanize.IBytes(uint64(r.limit)))
	}
	return nil
}

// finish ends a call that has succeeded.
func (r *Run) finish() {
	s := r.store
	if r.progress != s.progress {
		s.progress = r.progress
		s.progress.storeIn(s.table)
	}
	if r.next > 0 || r.admitted {
		s.quiet = 0
		if !r.replay {
			s.noteLatest(r.call.Origin, r.originLatest, r.call.Behind)
		}
	}
	s.gauges.late.Add(r.late)
}

// Event returns the event of an [EventStep].
func (r *Run) Event() pipeline.Event { return r.call.Batch.At(r.next - 1) }

// Time returns the time of the step's event, or that for which its timer was set.
func (r *Run) Time() int64 {
	if r.step == TimerStep {
		return r.fired.At
	}
	return r.now
}

// Undo voids what the step has written, and what its timer has emitted. The step stays the current one.
func (r *Run) Undo() {
	if r.step == Done {
		return
	}
	r.table.Rollback(r.savepoint)
	for _, e := range r.fired.emitted {
		e.Withdraw()
	}
	r.fired.emitted = r.fired.emitted[:0]
}
