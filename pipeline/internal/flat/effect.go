package flat

import "slices"

// Effect is what a filter did to one event. Its events are valid only while [Filter.Observe] runs.
type Effect struct {
	In Event
	// Out holds the event if it was kept, and then those emitted from it.
	Out []Event
	// Before holds the events that were inserted before it.
	Before          []Event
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
	insertions := map[int][]Event{}
	for i := b.Len(); i < len(b.events); i++ {
		parent := int(b.events[i].parent)
		switch marks := b.events[i].marks; {
		case parent >= f.Trace || marks&(dropped|failed) != 0:
		case marks&inserted != 0:
			insertions[parent] = append(insertions[parent], Event{b, i})
		default:
			children[parent] = append(children[parent], Event{b, i})
		}
	}
	for i := range min(f.Trace, b.Len()) {
		effect := Effect{In: before.At(b.place(i)), Before: insertions[i]}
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
