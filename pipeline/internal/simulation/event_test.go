package simulation

import (
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// promise is how far the agent has vouched for an event.
type promise int

const (
	// refused events must never arrive.
	refused promise = iota - 1
	// unpromised events may or may not arrive.
	unpromised
	// accepted events survive a planned stop.
	accepted
	// safe events survive a crash too.
	safe
)

// event is the record of one event. Its name is also its body.
type event struct {
	name string
	// stream names a run of events whose order is that of their numbers. It is empty for what an interceptor made.
	stream string
	number int
	// parent is set if an interceptor emitted it from a live event.
	parent *event

	promise promise
	sends   int
	// firstConfig and lastConfig bound the configs that may have routed it, as indexes of [world.configs].
	firstConfig, lastConfig int

	filtered bool
	// deadLettered says that it may have been a dead letter, so that it can come late, twice, or under a later config.
	deadLettered bool
	// beforeCrash says that it was sent before some crash. An optional channel may then have lost it uncounted.
	beforeCrash bool
	// reached holds the destinations that it was delivered to.
	reached map[string]bool
}

func eventName(stream string, number int) string { return fmt.Sprint(stream, "/", number) }

// event returns the record with this name, and makes it if it is new. The caller holds mu.
func (w *world) event(name string) *event {
	if w.events[name] == nil {
		w.events[name] = &event{name: name, firstConfig: w.inForce, lastConfig: len(w.configs) - 1, reached: map[string]bool{}}
	}
	return w.events[name]
}

// recordOf returns the record of an event that the agent shows. The caller holds mu.
func (w *world) recordOf(e pipeline.Event) *event {
	name := string(e.Body())
	if w.events[name] == nil {
		w.violation("the agent has an event that nobody sent: %q", name)
	}
	return w.event(name)
}

func (e *event) feed() string { return owner(e.name) }

// promised returns the promise that holds for e. An emitted event shares that of its parent, unless the parent was
// sent again, when it may have met other interceptors.
func (e *event) promised() promise {
	switch {
	case e.parent == nil:
		return e.promise
	case e.parent.sends > 1:
		return unpromised
	}
	return e.parent.promised()
}

// configRange returns the first and the last config that may have routed e.
func (w *world) configRange(e *event) (first, last int) {
	first = e.firstConfig
	last = e.lastConfig
	if e.parent != nil {
		first, last = w.configRange(e.parent)
		last = max(last, e.lastConfig)
	}
	if e.deadLettered {
		last = len(w.configs) - 1
	}
	return first, last
}

// routes returns the destinations that e must reach, and those that it must at least be offered to. It names only
// those on which all the configs that may have routed e agree.
func (w *world) routes(e *event) (required, optional []string) {
	first, last := w.configRange(e)
	sources := 0
	requiredBy := map[string]int{}
	wiredBy := map[string]int{}
	for _, t := range w.configs[first : last+1] {
		s, found := t.sourceOf(e.feed())
		if !found {
			continue
		}
		sources++
		for _, destination := range s.required {
			requiredBy[destination]++
		}
		for _, destination := range slices.Concat(s.required, s.optional) {
			wiredBy[destination]++
		}
	}
	for destination, count := range wiredBy {
		switch {
		case requiredBy[destination] == sources:
			required = append(required, destination)
		case count == sources:
			optional = append(optional, destination)
		}
	}
	return required, optional
}
