package simulation

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
)

// checkOutputs checks what the sinks have written for repeats and for order, wherever those are promised. A change of
// config may end such a promise, so this is called before each.
func (w *world) checkOutputs() {
	w.mu.Lock()
	defer w.mu.Unlock()
	type streamAt struct{ stream, destination string }
	latest := map[streamAt]*event{}
	seen := map[copyFor]bool{}
	for _, o := range w.outputs {
		keepsOrder := w.keepsOrder(o.destination)
		for _, e := range o.kept() {
			c := copyFor{e, o.destination}
			switch {
			case seen[c] && w.exactlyOnce(c):
				w.violation("%s reached %s twice, on a path that is exactly once", e.name, o.destination)
			case !seen[c] && keepsOrder && w.keepsPlace(c):
				key := streamAt{e.stream, o.destination}
				if previous := latest[key]; previous != nil && previous.number > e.number {
					w.violation("%s reached %s after %s", e.name, o.destination, previous.name)
				}
				latest[key] = e
			}
			seen[c] = true
		}
	}
}

// exactlyOnce reports whether a copy's path has always been exactly once. A dead letter can repeat all the same.
func (w *world) exactlyOnce(c copyFor) bool {
	return !w.mayRepeat[path{c.event.feed(), c.destination}] && !c.event.deadLettered
}

// notePaths notes the paths that `sluice check` does not call exactly once under the present config.
func (p *process) notePaths() {
	for _, found := range p.agent.Paths() {
		if found.Guarantee != checkpoint.ExactlyOnce {
			p.record(func() { p.mayRepeat[path{owner(found.Source.Name), owner(found.Channel.Name)}] = true })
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
	// What was only in memory is read again, and comes after newer events that were on disk.
	if e.sends > 1 && !w.exactlyOnce(c) {
		return false
	}
	required, _ := w.routes(e)
	return slices.Contains(required, c.destination)
}
