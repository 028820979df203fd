package flow

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// timerInterval is how often the flow looks for timers that no event has made due.
const timerInterval = 200 * time.Millisecond

// keepTime fires the keepers' timers until ctx ends. It starts when the flow first has a keeper.
func (f *Flow) keepTime(ctx context.Context) {
	select {
	case <-f.hasKeeper:
	case <-ctx.Done():
		return
	}
	ticker := time.NewTicker(timerInterval)
	defer ticker.Stop()
	for left := uint64(0); ctx.Err() == nil; {
		// The time in which the source is held back says nothing about its stream being quiet.
		var elapsed time.Duration
		f.mu.Lock()
		if f.left == f.jobs || f.left != left {
			elapsed = timerInterval
		}
		left = f.left
		f.mu.Unlock()

		for _, s := range f.keepers() {
			f.fireTimers(ctx, s, elapsed)
		}
		f.Env.Health.Report("deleting old state", f.state.trim())
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// scopes returns the partitions whose timers fire, and nil for the flow's own state. A source that carries state uses
// that only for replayed dead letters.
func (f *Flow) scopes(s *Filter) []*partition {
	if f.carriesState && !f.state.has(s.Name) {
		return f.activePartitions()
	}
	return append(f.activePartitions(), nil)
}

// fireTimers sends a keeper empty batches for as long as it has timers that are due.
func (f *Flow) fireTimers(ctx context.Context, s *Filter, elapsed time.Duration) {
	for _, p := range f.scopes(s) {
		kept, err := f.stateOf(s, p)
		s.Env.Health.Report("opening state", err)
		if err != nil {
			continue
		}
		f.mu.Lock()
		call := state.Call{Keeper: s.keeper, Behind: f.originsBehind()}
		f.mu.Unlock()
		if kept.Tick(ctx, call, elapsed) {
			f.sendTicks(ctx, s, p)
		}
	}
}

// sendTicks returns once the last of its batches has passed the filters.
func (f *Flow) sendTicks(ctx context.Context, s *Filter, p *partition) {
	for more := true; more; {
		j := &job{batch: pipeline.NewBatch(), ticking: s, tick: stateTick, state: &jobState{partition: p}}
		if p != nil {
			j.tracker = p.tracker
		}
		if f.enqueue(ctx, j) != nil {
			return
		}
		select {
		case <-j.ready:
			more = j.state.more
		case <-ctx.Done():
			return
		}
	}
}

// endDrain fires the timers that were waiting for other origins, now that all are read. If the agent was told to close the
// windows, it fires the others too.
func (f *Flow) endDrain(ctx context.Context) {
	f.forgetBehind()
	for _, s := range f.keepers() {
		for _, p := range f.scopes(s) {
			f.sendTicks(ctx, s, p) // so every event has set its timers
			kept, err := f.stateOf(s, p)
			switch {
			case err != nil: // its health says so
			case f.closeWindows:
				kept.CloseWindows()
				f.sendTicks(ctx, s, p)
			case kept.Summary().Timers > 0:
				s.Env.Log.Info("open windows and timers wait for the next run; with --close-windows they would come out now")
			}
		}
	}
}
