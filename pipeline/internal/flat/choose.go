package flat

// undecidedEvent is one that [Filter.When] has failed.
type undecidedEvent struct {
	place  int
	reason string
}

// choose returns a copy of the index entries that the filter is to see, and notes their places. The events that it
// passes over keep their drafts.
func (f Filter) choose(b *Batch) (chosen []entry, undecided []undecidedEvent) {
	chosen = b.scratch[:0]
	b.places = b.places[:0]
	needsBodies := !f.TakesDrafts || f.Trace > 0
	if f.When == nil {
		if needsBodies {
			b.PrintDrafts()
		}
		return append(chosen, b.events...), nil
	}
	for i := range b.events {
		accepted := f.When(Event{b, i})
		e := &b.events[i]
		switch {
		case e.marks&failed != 0:
			// The failure is settled with the filter's own, since the filter may yet return an error.
			e.marks &^= failed
			b.print(e)
			undecided = append(undecided, undecidedEvent{i, b.reasons[i]})
		case accepted:
			if needsBodies {
				b.print(e)
			}
			chosen = append(chosen, *e)
			b.places = append(b.places, int32(i))
		}
	}
	b.reasons = nil
	b.editing = 0
	return chosen, undecided
}
