package flow

import (
	"maps"
	"slices"
)

// SetBehind implements [pipeline.Origin].
func (o origin) SetBehind(behind bool) {
	f := o.flow
	f.mu.Lock()
	defer f.mu.Unlock()
	if behind == f.behind[o.Key()] {
		return
	}
	if behind {
		f.behind[o.Key()] = true
	} else {
		delete(f.behind, o.Key())
	}
	f.behindList = nil
}

// forgetBehind is for a source that has read all that it will.
func (f *Flow) forgetBehind() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.behind)
	f.behindList = nil
}

// originsBehind returns the keys of the origins that have events waiting, which must not be changed. The caller holds mu.
func (f *Flow) originsBehind() []string {
	if f.behindList == nil {
		f.behindList = slices.Collect(maps.Keys(f.behind))
	}
	return f.behindList
}
