package flow

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// A turn is an empty job that keeps a place in the flow's order for a replay, which a keeper's state needs. When all
// earlier jobs have left, the replay runs in its place. The turn then commits what that has written to the state.
type turn struct {
	granted, ended chan struct{}
}

// passesKeeper reports whether dead letters that come back at a point would.
func (f *Flow) passesKeeper(w *wiring, in ReplayPoint) bool {
	first, _, ok := f.locate(w, in)
	return ok && slices.ContainsFunc(w.filters[first:], isKeeper)
}

// awaitTurn returns a job that holds the flow back until its turn is ended. Until then it lets the jobs before it exceed
// the room for dead letters, since only the replay can make more.
func (f *Flow) awaitTurn(ctx context.Context) (*job, error) {
	f.turnsAwaited.Add(1)
	defer f.turnsAwaited.Add(-1)
	t := &turn{granted: make(chan struct{}), ended: make(chan struct{})}
	j := &job{batch: pipeline.NewBatch(), turn: t, safe: make(chan struct{})}
	if err := f.enqueue(ctx, j); err != nil {
		return nil, err
	}
	if err := stage.Await(ctx, t.granted); err != nil {
		close(t.ended)
		return nil, err
	}
	return j, nil
}

// grantTurn is the worker's side of awaitTurn.
func (f *Flow) grantTurn(j *job) {
	f.awaitEarlierJobs(j)
	close(j.turn.granted)
	<-j.turn.ended
}

// awaitEarlierJobs returns once the committer, and every filter that keeps order, wait for a job.
func (f *Flow) awaitEarlierJobs(j *job) { f.awaitLeft(j.number) }

// awaitLeft returns once so many jobs have left the flow.
func (f *Flow) awaitLeft(jobs uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.room.Until(context.Background(), &f.mu, func() bool { return f.left >= jobs }) // they leave by the deadline
}
