package simulation

import "slices"

// checkOrder checks that the events of each stream were first written in order, wherever that is promised.
func (s *simulation) checkOrder() {
	type streamAt struct{ stream, destination string }
	latest := map[streamAt]*event{}
	seen := map[copyFor]bool{}
	for _, o := range s.outputs {
		if !o.finished || !s.keepsOrder(o.destination) {
			continue
		}
		for _, e := range o.events {
			c := copyFor{e, o.destination}
			if seen[c] || !s.keepsPlace(c) {
				continue
			}
			seen[c] = true
			key := streamAt{e.stream, o.destination}
			if previous := latest[key]; previous != nil && previous.number > e.number {
				s.violation("%s reached %s after %s", e.name, o.destination, previous.name)
			}
			latest[key] = e
		}
	}
}

// keepsOrder reports whether a destination has always had one sink that writes one batch at a time, and whether each
// of its channels was drained before the next.
func (w *world) keepsOrder(destination string) bool {
	var previous destinationConfig
	retyped := 0
	for _, t := range w.configs {
		d, found := t.destination(destination)
		if !found {
			continue
		}
		if len(d.sinks) > 1 || d.sinks[0].parallel > 1 {
			return false
		}
		if previous.sinks == nil {
			previous = d
		}
		// The agent knows a renamed channel only by its sinks.
		if d.channel != previous.channel && d.sinks[0].name != previous.sinks[0].name {
			return false
		}
		if d.kind != previous.kind {
			retyped++
		}
		previous = d
	}
	return retyped < 2 // If a change of channel is undone, the newer channel's events come first.
}

// keepsPlace reports whether the order of a copy is promised, at a destination that keeps order.
func (w *world) keepsPlace(c copyFor) bool {
	e := c.event
	if e.stream == "" || e.deadLettered || e.filtered {
		return false
	}
	// A crash loses what is in memory. That is read again, and comes after newer events that were on disk.
	if e.beforeCrash && w.mayRepeat[path{e.feed(), c.destination}] {
		return false
	}
	required, _ := w.routes(e)
	return slices.Contains(required, c.destination)
}
