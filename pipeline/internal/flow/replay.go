package flow

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// ReplayPoint says how dead letters come back into a flow.
type ReplayPoint struct {
	// Stage is the label of the source itself, one of its filters or one of its channels.
	Stage string
	// Routes and OptionalRoutes are the channels that the stages before it had chosen.
	Routes, OptionalRoutes []string
	// Passed names the channels' interceptors that the events have passed already.
	Passed []string
	// Filtered, if Stage is a channel, says that the events have passed its interceptors already.
	Filtered bool
}

// Admits reports whether the flow has the point's stage and channels.
func (f *Flow) Admits(in ReplayPoint) bool {
	_, _, ok := f.locate(f.wiring.Load(), in)
	return ok
}

// locate returns the index of the first filter that the events pass, and the routes that they start with.
func (f *Flow) locate(w *wiring, in ReplayPoint) (first int, routed ReplayPoint, ok bool) {
	for _, channel := range w.channels {
		switch {
		case channel.Label() != in.Stage:
		case in.Filtered:
			return len(w.filters), ReplayPoint{Routes: []string{channel.Name}}, true
		default:
			return w.ownFilters, ReplayPoint{Routes: []string{channel.Name}, Passed: in.Passed}, true
		}
	}
	first = slices.IndexFunc(w.filters, func(s *Filter) bool { return s.Label() == in.Stage })
	if first >= w.ownFilters {
		// The channel may have gained or reordered its filters, and an event must not skip one that hides data.
		return w.ownFilters, ReplayPoint{Routes: []string{w.filters[first].channel}, Passed: in.Passed}, true
	}
	for _, name := range slices.Concat(in.Routes, in.OptionalRoutes) {
		if !slices.Contains(w.source.Channels, name) {
			return 0, in, false
		}
	}
	if in.Stage == f.Label() {
		return 0, in, true
	}
	return first, in, first >= 0
}

// Replay takes over b, and carries it to the channels on the caller's goroutine. It passes beside the live batches,
// so that neither waits in line behind the other, and it tries each filter only once. Events that will pass a keeper
// wait for a [turn] instead.
func (f *Flow) Replay(ctx context.Context, b *pipeline.Batch, in ReplayPoint) (deadletter.Retry, error) {
	j := &job{batch: b, replay: true, safe: make(chan struct{})}
	defer j.releaseBatches()
	if !f.beginReplay(j) {
		return deadletter.Retry{}, stage.ErrStopped
	}
	defer f.endReplay(j.wiring)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(f.open, func() { cancel(stage.ErrStopped) })()

	kept, err := f.replayFrom(ctx, j, in)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return deadletter.Retry{}, err
	}
	return deadletter.Retry{Safe: j.safe, Failed: j.letters, Kept: kept}, nil
}

// replayFrom returns how many of the job's new letters it has stored.
func (f *Flow) replayFrom(ctx context.Context, j *job, in ReplayPoint) (kept int, err error) {
	expect := countdown(func() { close(j.safe) })
	if f.passesKeeper(j.wiring, in) {
		place, err := f.awaitTurn(ctx)
		if err != nil {
			return 0, err
		}
		defer close(place.turn.ended)
		place.divide() // the replay's puts are its early parts
		expect = place.division.expect
		j.wiring = place.wiring
		j.state = place.state
		j.safe = place.safe
	}
	first, in, ok := f.locate(j.wiring, in)
	if !ok {
		return 0, stage.ErrStopped
	}
	f.enter(j, in)
	j.first = first
	j.passed = in.Passed
	err = f.carryReplay(ctx, j, expect)
	f.remove(j, int(j.queued), &f.DeadLettered) // they failed again, or their letters stay
	if err != nil || !j.state.hasWritten() {
		return 0, err
	}
	// Once the turn has committed the state, a keeper could take the old letters of these events for duplicates.
	err = stage.Retry(f.shutdownExpired, f.Env.Health, "storing dead letters", func() error { return f.dead.Keep(j.letters) })
	kept = j.letters.Len()
	j.letters = deadletter.Letters{}
	return kept, err
}

// beginReplay gives the job the current wiring, which then stays open for it.
func (f *Flow) beginReplay(j *job) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return false
	}
	j.wiring = f.wiring.Load()
	j.replays++
	f.replays.Add(1)
	return true
}

func (f *Flow) endReplay(w *wiring) {
	f.mu.Lock()
	w.replays--
	f.mu.Unlock()
	f.releaseReplaced()
	f.replays.Done()
}

// enter counts the events in, and gives them their routes back.
func (f *Flow) enter(j *job, in ReplayPoint) {
	j.queued = int64(j.batch.Len())
	f.In.Add(j.queued)
	f.Queued.Add(j.queued)
	j.arriveAgain()
	batches.SetChannels(j.batch, j.source.Channels)
	for e := range j.batch.All() {
		for _, name := range in.Routes {
			e.Route(name)
		}
		for _, name := range in.OptionalRoutes {
			e.RouteOptional(name)
		}
	}
	f.fail(j, j.batch.Failures(), f.Stage)
}

func (f *Flow) carryReplay(ctx context.Context, j *job, expect func() func()) error {
	for _, s := range j.filters[min(j.first, j.ownFilters):j.ownFilters] {
		if err := f.applyToReplay(ctx, j, s); err != nil {
			return fmt.Errorf("%s: %w", s.Component, err)
		}
	}
	f.route(j)
	if err := f.replayCopies(ctx, j); err != nil {
		return err
	}

	if j.state.hasWritten() {
		ctx = f.shutdownExpired
	}
	allStored := expect()
	if err := f.putRequired(ctx, []*job{j}, expect); err != nil {
		return err
	}
	f.putOptional([]*job{j})
	allStored()
	return nil
}

// applyToReplay tries a filter once. But once a keeper has taken the events, a second replay would count them twice, so they
// go on as live events do.
func (f *Flow) applyToReplay(ctx context.Context, j *job, s *Filter) error {
	if !j.state.hasWritten() {
		return f.applyOnce(ctx, j, s)
	}
	f.apply(j, s)
	if j.stuckAt != nil {
		return stage.ErrStopped
	}
	return nil
}

// HasPassed reports whether every batch up to a count that [Flow.Entered] returned has left the flow.
func (f *Flow) HasPassed(entered uint64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.left >= entered
}

// Entered returns how many live batches have entered the flow.
func (f *Flow) Entered() uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.jobs
}
