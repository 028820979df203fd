package flow

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// partition is the state of one origin of a [state.Carrier].
type partition struct {
	tracker *position.Tracker
	paused  bool // its timers do not fire; guarded by the flow's lock

	mu       sync.Mutex
	byFilter map[string]*keptState
	released bool
}

func newPartition(tracker *position.Tracker) *partition {
	return &partition{tracker: tracker, byFilter: map[string]*keptState{}}
}

func (p *partition) stateOf(s *Filter) *keptState {
	p.mu.Lock()
	defer p.mu.Unlock()
	kept := p.get(s.Name)
	if !p.released {
		kept.reportTo(s.Env.Metrics)
	}
	return kept
}

func (p *partition) get(filter string) *keptState {
	if p.byFilter[filter] == nil {
		p.byFilter[filter] = &keptState{Store: state.NewStore(filter, 0)}
	}
	return p.byFilter[filter]
}

// release takes the partition's state out of its filters' metrics and limits. Its queued jobs still see that state.
func (p *partition) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, kept := range p.byFilter {
		kept.reportTo(new(pipeline.Metrics))
	}
	p.released = true
}

// Restore implements [state.Partition].
func (o origin) Restore(changes []state.Change) error {
	p := newPartition(o.Tracker)
	for _, c := range changes {
		if err := p.get(c.Filter).Restore(c); err != nil {
			return err
		}
	}
	o.flow.setPartition(o.Tracker, p)
	return nil
}

// Pause implements [state.Partition].
func (o origin) Pause() {
	o.flow.mu.Lock()
	defer o.flow.mu.Unlock()
	if p := o.flow.partitions[o.Tracker]; p != nil {
		p.paused = true
	}
}

// Forget implements [pipeline.Origin].
func (o origin) Forget() {
	o.SetBehind(false)
	o.flow.setPartition(o.Tracker, nil)
	o.Tracker.Forget()
}

// setPartition gives an origin its state, or with nil takes it away.
func (f *Flow) setPartition(tracker *position.Tracker, p *partition) {
	f.mu.Lock()
	old := f.partitions[tracker]
	if old != nil {
		old.paused = true
	}
	if p != nil {
		f.partitions[tracker] = p
	} else {
		delete(f.partitions, tracker)
	}
	f.mu.Unlock()
	if old != nil {
		old.release()
	}
}

func (f *Flow) pausePartitions() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.partitions {
		p.paused = true
	}
}

// activePartitions returns those whose timers fire, in order of key.
func (f *Flow) activePartitions() []*partition {
	f.mu.Lock()
	defer f.mu.Unlock()
	active := slices.DeleteFunc(slices.Collect(maps.Values(f.partitions)), func(p *partition) bool { return p.paused })
	slices.SortFunc(active, func(a, b *partition) int { return cmp.Compare(a.tracker.Key(), b.tracker.Key()) })
	return active
}
