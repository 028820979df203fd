package simulation

// output is a run of events that a sink has written: one batch of a plain sink, or one file of a committing sink.
// Its events are delivered once it is finished. The world's lock guards it.
type output struct {
	number      int // its index in [world.outputs]
	destination string
	events      []*event
	// committed counts the events that a checkpoint has covered. Only the checks read it; a sink trusts its ledger.
	committed int
	finished  bool
}

func (w *world) beginOutput(destination string) *output {
	o := &output{number: len(w.outputs), destination: destination}
	w.outputs = append(w.outputs, o)
	return o
}

// kept returns the events that can no longer be taken back.
func (o *output) kept() []*event {
	if o.finished {
		return o.events
	}
	return o.events[:o.committed]
}

// finish cuts the output back to length and delivers it, unless it is finished already.
func (o *output) finish(length int) {
	if o.finished {
		return
	}
	o.finished = true
	o.events = o.events[:length]
	for _, e := range o.events {
		e.reached[o.destination] = true
	}
}
