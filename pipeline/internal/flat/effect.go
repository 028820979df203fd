package flat

import "slices"

// Effect is what a filter did to one event. Its events are valid only while [Filter.Observe] runs.
type Effect struct {
	In Event
	// Out holds the event if it was kept, and then those emitted from it.
	Out             []Event
	Dropped, Failed bool
	Reason          string
}

// observe describes the first events of a filter that has run, and whose verdicts are not yet settled.
func (f Filter) observe(b *Batch, entered []entry, undecided []undecidedEvent) {
	if f.Trace == 0 {
		return
	}
	before := &Batch{data: b.data, headers: b.headers, events: entered, channels: b.channels}
	children := map[int][]Event{}
	for i := b.Len(); i < len(b.events); i++ {
		if parent := int(b.events[i].parent); parent < f.Trace && b.events[i].marks&dropped == 0 {
			children[parent] = append(children[parent], Event{b, i})
		}
	}
	for i := range min(f.Trace, b.Len()) {
		effect := Effect{In: before.At(b.place(i))}
		switch verdict := b.events[i].marks; {
		case verdict&failed != 0:
			effect.Failed = true
			effect.Reason = b.reasons[i]
		case verdict&dropped != 0:
			effect.Dropped = true
			effect.Out = children[i]
		default:
			effect.Out = slices.Insert(children[i], 0, b.At(i))
		}
		if !f.Observe(effect) {
			return
		}
	}
	for _, u := range undecided[:min(max(f.Trace-b.Len(), 0), len(undecided))] {
		if !f.Observe(Effect{In: before.At(u.place), Failed: true, Reason: u.reason}) {
			return
		}
	}
}
