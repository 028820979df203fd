package step

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// Work is the steps of one batch, for a filter whose state the host keeps. It outlasts the instances that work on it:
// a step that one leaves unfinished stays pending for the next.
type Work struct {
	Run       *state.Run
	Batch     *pipeline.Batch
	HasTimers bool
	// These apply on_error to a step whose writes have been undone.
	FailEvent func(e pipeline.Event, reason string)
	FailTimer func(run *state.Run, reason string)

	pending  Kind
	over     bool
	err      error
	finished int
	upcoming int // the index of the first event that is not finished
}

// Keep has g do the work. It returns how many steps g finished, even with an error.
func (s *Steps) Keep(ctx context.Context, g Guest, work *Work) (finished int, err error) {
	before := work.finished
	err = s.drive(ctx, g, work.Batch, work)
	finished = work.finished - before
	if err == nil && finished == 0 && !work.over {
		err = errLeftEarly
	}
	return finished, err
}

// Upcoming returns the batch, and the index of its first event that is not finished, within [Steps.Keep].
func (s *Steps) Upcoming() (_ *pipeline.Batch, index int) {
	return s.run.batch, s.run.feed.(*Work).upcoming
}

// Pending reports whether a step is left. If none is, [Work.Err] says whether that is because the state has refused.
func (w *Work) Pending() bool {
	if w.pending == Done && !w.over {
		w.advance()
	}
	return !w.over
}

func (w *Work) advance() {
	next, err := w.Run.Next()
	switch {
	case err != nil, next == state.Done:
		w.over = true
		w.err = err
	case next == state.EventStep:
		w.pending = Event
		w.upcoming = w.Run.Event().Index()
	case w.Run.Timer().Clock:
		w.pending = ClockTimer
	default:
		w.pending = Timer
	}
}

// Err returns the error that ended the work early, which Intercept must return as it is.
func (w *Work) Err() error { return w.err }

// Event returns the event of the pending step, if that has one.
func (w *Work) Event() (_ pipeline.Event, isEvent bool) {
	if w.pending != Event {
		return pipeline.Event{}, false
	}
	return w.Run.Event(), true
}

// Fail gives up on the pending step.
func (w *Work) Fail(reason string) { w.finish(true, reason) }

func (w *Work) next() (Kind, pipeline.Event) {
	w.Pending()
	e, _ := w.Event()
	return w.pending, e
}

func (w *Work) emit(body []byte) pipeline.Event {
	if w.pending == Event {
		return w.Run.Event().Emit(body)
	}
	return w.Run.Emit(body)
}

func (w *Work) finish(failed bool, reason string) {
	if failed {
		w.Run.Undo()
		w.fail(reason)
	}
	if w.pending == Event {
		w.upcoming++
	}
	w.pending = Done
	w.finished++
}

func (w *Work) fail(reason string) {
	if w.pending == Event {
		w.FailEvent(w.Run.Event(), reason)
	} else {
		w.FailTimer(w.Run, reason)
	}
}

func (w *Work) void() {
	w.Run.Undo()
	if w.pending == Event {
		w.Run.Event().Restore()
	}
}
