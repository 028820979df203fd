package delivery

import (
	"context"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// replayAttempts is how often in a row each sink may take nothing before a replay gives up.
// Live events wait behind a batch that is being tried again, so a replay must not try for ever.
const replayAttempts = 3

// Replay delivers dead letters that one of the sinks had rejected. If it fails after some had an outcome, it
// returns the others as failed, beside the error. Otherwise the result's Safe is nil.
func (g *Group) Replay(ctx context.Context, b *pipeline.Batch) (deadletter.Retry, error) {
	if err := stage.Await(ctx, g.started); err != nil {
		return deadletter.Retry{}, err
	}
	if !g.admitReplay() {
		return deadletter.Retry{}, stage.ErrStopped
	}
	defer g.replaying.Done()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(g.stop, func() { cancel(stage.ErrStopped) })()
	g.replays.Add(1)
	defer g.replays.Add(-1)

	d := &delivery{Group: g, whole: b, pending: b}
	last, err := d.retry(ctx)
	if err != nil && d.pending.Len() == b.Len() {
		return deadletter.Retry{}, err
	}
	if err != nil {
		d.giveUp(last, err)
	}
	safe := make(chan struct{})
	close(safe)
	return deadletter.Retry{Safe: safe, Failed: d.letters()}, err
}

// admitReplay counts a replay in, unless the group is stopping.
func (g *Group) admitReplay() bool {
	g.admitting.Lock()
	defer g.admitting.Unlock()
	if g.stop.Err() != nil {
		return false
	}
	g.replaying.Add(1)
	return true
}

// awaitReplays waits for the replays of a group that is stopping. It holds no mutex meanwhile, because a goroutine
// that waits for one stops the fake clock of the simulation.
func (g *Group) awaitReplays() {
	g.admitReplay() // fails, once any call that began before the stop has counted its replay
	g.replaying.Wait()
}

// retry returns the sink that it tried last.
func (d *delivery) retry(ctx context.Context) (last *Member, err error) {
	d.scheduler.enqueue()
	failures := 0
	for {
		slot, err := d.scheduler.acquire(ctx)
		if err != nil {
			return last, context.Cause(ctx)
		}
		last = slot.member
		before := d.pending.Len()
		again, err := d.attempt(ctx, slot)
		if !again {
			return last, err
		}
		failures++
		if d.pending.Len() < before {
			failures = 0
		}
		if failures == replayAttempts*len(d.Members) {
			d.scheduler.dequeue()
			return last, fmt.Errorf("%s does not take them: %w", last.Component, err)
		}
	}
}

// giveUp makes letters of the pending events.
func (d *delivery) giveUp(last *Member, cause error) {
	var outcomes pipeline.Outcomes
	for i := range d.pending.Len() {
		outcomes.Reject(i, "a replay ended before this event was delivered: "+cause.Error())
	}
	d.results = append(d.results, d.resultOf(last, &outcomes))
	d.countResults()
}
