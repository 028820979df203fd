package flow

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// A keeper is a filter whose state the agent keeps. What a job makes it write is stored just before the job's events, and
// counts from the checkpoint that holds the job's position. A checkpoint names the last change, as one more position.
//
// Where that checkpoint is stored depends on the path:
//
//   - In the put, if the channels keep the source's bookmarks and have those of all its origins (checkpoints.go).
//   - Otherwise in the positions file, once the job and all before it are safe (settle.go). A source whose positions the agent
//     does not save has such a file for its state alone (ownstate.go).
//   - By the source, if that is a [state.Carrier] (partition.go).
//
// In the second case, nobody hears that a job is safe before the file says so.

// jobState is what a job does to its keepers' state. The job's parts and copies share it.
type jobState struct {
	// used says that the job's wiring has a keeper, or that one has taken over from a filter of it.
	used bool
	// partition is nil unless the source stores the state.
	partition *partition
	origin    string
	behind    []string // the origins that had events waiting when the job came
	// writes holds each keeper's last change, of those that are not stored yet.
	writes []write
	// marks stand for the stored changes, in the flow's own state.
	marks []*position.Mark
	// more says that a tick has left timers that are due.
	more bool
}

type write struct {
	kept    *keptState
	through uint64
}

// hasWritten reports whether a keeper has taken events of the job. There is no way back from that.
func (s *jobState) hasWritten() bool { return s != nil && len(s.writes) > 0 }

func (s *jobState) isUsed() bool { return s != nil && s.used }

func isKeeper(s *Filter) bool { return s.keeper != nil }

// keepers returns those of the flow's filters whose state the agent keeps.
func (f *Flow) keepers() []*Filter {
	return slices.DeleteFunc(slices.Clone(f.Filters()), func(s *Filter) bool { return !isKeeper(s) })
}

// follow tells a keeper which of the earlier filters its events pass.
func (s *Filter) follow(earlier []*Filter) {
	var passed []any
	for _, other := range earlier {
		if other.channel == "" || other.channel == s.channel {
			passed = append(passed, other.Interceptor)
		}
	}
	state.Follow(s.Interceptor, passed)
}

// attachState gives a job its state. Any job may need it, since a reload can put a keeper in the place of a filter that
// holds the job. The caller holds mu.
func (f *Flow) attachState(j *job) {
	if j.state == nil {
		j.state = &jobState{partition: f.partitions[j.tracker]}
	}
	if j.tracker != nil {
		j.state.origin = j.tracker.Key()
	}
	if j.keepers {
		j.state.used = true
		j.state.behind = f.originsBehind()
	}
}

// awaitOlderWirings keeps a keeper's batches in order after the reload that brought it. The jobs from before that have no
// place in its sequencer, but may still come to it from a filter that it replaces.
func (f *Flow) awaitOlderWirings(j *job, s *Filter) { f.awaitLeft(min(j.number, s.firstJob)) }

// stateOf returns a keeper's state in a partition, or else the flow's own.
func (f *Flow) stateOf(s *Filter, p *partition) (*keptState, error) {
	if p != nil {
		return p.stateOf(s), nil
	}
	kept, err := f.state.open(s.Name, s.Env.Metrics)
	if err != nil {
		return nil, err
	}
	return kept, kept.damage()
}

// applyKeeper runs a keeper once.
func (f *Flow) applyKeeper(ctx context.Context, j *job, s *Filter, filter batches.Filter) (result batches.Result, err error) {
	kept, err := f.stateOf(s, j.state.partition)
	if err != nil {
		return result, err
	}
	if j.replay {
		filter.When = f.admittingTimers(filter.When)
	}
	filter.Always = j.ticking == s
	call := state.Call{Keeper: s.keeper, Batch: j.batch, Origin: j.state.origin, Behind: j.state.behind}
	outcome, err := kept.Call(ctx, call, func(ctx context.Context) (err error) {
		result, err = filter.Apply(ctx, j.batch)
		return err
	})
	if err != nil {
		return result, err
	}
	j.state.used = true
	j.state.writes = append(j.state.writes, write{kept, outcome.Number})
	j.state.more = j.state.more || outcome.More
	return result, nil
}

// admittingTimers returns the test by which a keeper chooses among replayed dead letters. A failed timer's is always its own.
func (f *Flow) admittingTimers(when func(pipeline.Event) bool) func(pipeline.Event) bool {
	return func(e pipeline.Event) bool {
		if !state.IsFailedTimer(e) {
			return when == nil || when(e)
		}
		if f.carriesState {
			e.Fail("a timer cannot fire again when its state is in Kafka; this letter's body is the value of its key")
		}
		return true
	}
}

// storeState stores what a group has written, so that its put can commit that. It fails only when ctx has ended.
func (f *Flow) storeState(ctx context.Context, group []*job) error {
	changes := map[*keptState][]state.Change{}
	var last *jobState
	for _, j := range group {
		if !j.state.isUsed() {
			continue
		}
		last = j.state
		for _, w := range j.state.writes {
			if j.state.partition != nil {
				j.whole().mark.Carry(w.kept.TakeChanges(w.through))
			} else {
				changes[w.kept] = append(changes[w.kept], w.kept.TakeChanges(w.through)...)
			}
		}
		j.state.writes = nil
	}
	for kept, changes := range changes {
		if len(changes) == 0 {
			continue
		}
		var mark *position.Mark
		err := stage.Retry(ctx, f.Env.Health, "storing state", func() (err error) {
			mark, err = f.state.append(kept, changes)
			return err
		})
		if err != nil {
			f.state.incomplete.Store(true)
			return err
		}
		last.marks = append(last.marks, mark)
	}
	return nil
}

// followsKeeper reports whether a job passes a keeper before it reaches a filter.
func (j *job) followsKeeper(s *Filter) bool {
	return slices.ContainsFunc(j.filters[j.first:slices.Index(j.filters, s)], isKeeper)
}
