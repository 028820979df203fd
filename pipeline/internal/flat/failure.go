package flat

import "slices"

// Failure is an event that was failed, as it was before.
type Failure struct {
	Event  Event
	Reason string
	Index  int
}

// Failures takes out of b the events that were failed outside a filter.
func (b *Batch) Failures() []Failure {
	if !b.marked {
		return nil
	}
	var failures failures
	kept := b.events[:0]
	for i, e := range b.events {
		if e.marks&failed != 0 {
			failures.add(b, e, i, b.reasons[i])
		} else {
			e.marks = 0
			kept = append(kept, e)
		}
	}
	b.events = kept
	b.editing = 0
	b.reasons = nil
	b.marked = false
	return failures.list
}

// failures keeps failed events in an index of their own, over the bytes of the batch that they left.
type failures struct {
	held *Batch
	list []Failure
}

func (f *failures) add(b *Batch, e entry, index int, reason string) {
	if f.held == nil {
		f.held = &Batch{headers: slices.Clip(b.headers)}
	}
	b.print(&e)
	f.held.data = slices.Clip(b.data)
	e.marks = 0
	f.held.events = append(f.held.events, e)
	f.list = append(f.list, Failure{Event{f.held, len(f.list)}, reason, index})
}
