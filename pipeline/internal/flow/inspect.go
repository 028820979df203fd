package flow

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline/state"
)

// StateRequest asks about the state of a flow's filters, or clears it.
type StateRequest struct {
	// Filter, if set, is the only one that is meant.
	Filter string
	// Key, if set, is a part of each key that is meant.
	Key []byte
	// Entries is the most that are returned for each state.
	Entries int
	Clear   bool
}

// State describes one filter's state in one source, or in one of its partitions.
type State struct {
	Source, Filter, Partition string
	state.Summary
	// Unused says that the config no longer has the filter, and Damaged that its source is held until it is cleared.
	Unused, Damaged bool
	Entries         []state.Entry
	// Matching counts the values and timers that were meant, including any that were cleared.
	Matching int
}

// States answers a request. keepers names the filters of the source's config whose state the agent keeps.
func (f *Flow) States(request StateRequest, keepers []string) (states []State, err error) {
	filters, err := f.state.filters()
	if err != nil {
		return nil, err
	}
	for _, filter := range filters {
		if request.Filter != "" && filter != request.Filter {
			continue
		}
		kept, err := f.state.open(filter, nil)
		if err != nil {
			return nil, err
		}
		found, err := kept.answer(request, State{Source: f.Name, Filter: filter, Unused: !slices.Contains(keepers, filter)})
		// A filter that runs stores the removal with its next batch, in order with those in flight.
		if err == nil && request.Clear && !f.runsKeeper(filter) {
			err = f.commitNow(kept)
		}
		if err != nil {
			return nil, err
		}
		states = append(states, found)
	}
	if request.Clear {
		defer f.storeRemovals()
	}
	for _, p := range f.activePartitions() {
		for _, filter := range p.filters() {
			if request.Filter == "" || filter == request.Filter {
				of := State{Source: f.Name, Filter: filter, Partition: p.tracker.Key(), Unused: !slices.Contains(keepers, filter)}
				states = append(states, f.answerIn(p, request, of))
			}
		}
	}
	return states, nil
}

// storeRemovals gives each keeper a batch, so that a stop cannot come before the removal is stored. A flow that is held back
// has one waiting already.
func (f *Flow) storeRemovals() {
	ctx, cancel := context.WithTimeout(f.open, time.Second)
	defer cancel()
	for _, s := range f.keepers() {
		f.fireTimers(ctx, s, 0)
	}
}

func (f *Flow) runsKeeper(name string) bool {
	return slices.ContainsFunc(f.keepers(), func(s *Filter) bool { return s.Name == name })
}

func (k *keptState) answer(request StateRequest, found State) (State, error) {
	found.Damaged = k.damaged.Load()
	switch {
	case !request.Clear:
		found.Entries, found.Matching = k.Entries(request.Key, request.Entries)
	case found.Damaged && len(request.Key) > 0:
		return found, errors.New("the state is damaged, so it can only be cleared whole")
	default:
		found.Matching = k.Clear(request.Key)
		k.damaged.Store(false)
	}
	found.Summary = k.Summary()
	return found, nil
}

// commitNow stores and commits the changes to a state that no job is using.
func (f *Flow) commitNow(kept *keptState) error {
	changes := kept.TakeChanges(kept.Flush())
	if len(changes) == 0 {
		return nil
	}
	mark, err := f.state.append(kept, changes)
	if err != nil {
		return err
	}
	f.state.commits.Settle(mark)
	return errors.Join(f.state.commits.Save(), f.state.trim())
}

// answerIn is answer for the state of a partition.
func (f *Flow) answerIn(p *partition, request StateRequest, of State) State {
	p.mu.Lock()
	kept := p.get(of.Filter)
	p.mu.Unlock()
	found, _ := kept.answer(request, of) // only the flow's own state can be damaged
	if request.Clear && of.Unused {
		mark := p.tracker.Mark(0, nil)
		mark.Carry(kept.TakeChanges(kept.Flush()))
		f.positions.Settle(mark)
	}
	return found
}

func (p *partition) filters() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.byFilter))
}

// warnOfUnusedState names the filters that have left state behind, as one that was renamed does.
func (f *Flow) warnOfUnusedState() {
	filters, _ := f.state.filters() // opening the state reports that
	for _, filter := range filters {
		if f.runsKeeper(filter) {
			continue
		}
		kept, err := f.state.open(filter, nil)
		if err == nil && kept.Summary().Bytes > 0 {
			f.Env.Log.Warn("the state of a filter that the config no longer has is kept, and its timers do not fire; "+
				"give the filter its name back, or delete the state with `sluice state clear`", "filter", filter)
		}
	}
}
