package pipeline

import "slices"

// maxTraceBytes bounds what a look at one batch copies, beyond its first event.
const maxTraceBytes = 1 << 20

// Snapshot is a copy of an event that outlives its batch.
type Snapshot struct {
	ID ID
	// Headers holds each name with its value.
	Headers [][2][]byte
	// Body is nil if it is missing.
	Body []byte
	// Routes and OptionalRoutes are the channels chosen so far.
	Routes, OptionalRoutes []string
}

// Effect is what a step did to one event.
type Effect struct {
	In Snapshot
	// Out holds the event if it was kept, and then those emitted from it.
	Out []Snapshot
	// Dropped says that the event itself was filtered out, and Failed that it was failed, for Reason.
	Dropped, Failed bool
	Reason          string
}

// Snapshot copies the event.
func (e Event) Snapshot() Snapshot {
	s := Snapshot{ID: e.ID(), Body: slices.Clone(e.Body())}
	for name, value := range e.Headers() {
		s.Headers = append(s.Headers, [2][]byte{slices.Clone(name), append([]byte{}, value...)})
	}
	required, optional := e.Routes()
	for i, channel := range e.b.channels {
		if required>>i&1 != 0 {
			s.Routes = append(s.Routes, channel)
		} else if optional>>i&1 != 0 {
			s.OptionalRoutes = append(s.OptionalRoutes, channel)
		}
	}
	return s
}

// effects describes up to n events of a step that has run, and whose verdicts are not yet settled.
func (b *Batch) effects(entered []entry, n int) (effects []Effect) {
	if n == 0 {
		return nil
	}
	before := &Batch{data: b.data, headers: b.headers, events: entered, channels: b.channels}
	children := map[int][]Event{}
	for i := b.Len(); i < len(b.events); i++ {
		if parent := int(b.events[i].parent); parent < n && b.events[i].marks&dropped == 0 {
			children[parent] = append(children[parent], Event{b, i})
		}
	}
	for i, copied := 0, int64(0); i < min(n, b.Len()) && copied < maxTraceBytes; i++ {
		in, verdict, out := before.At(b.place(i)), b.events[i].marks, children[i]
		effect := Effect{In: in.Snapshot()}
		switch {
		case verdict&failed != 0:
			effect.Failed, effect.Reason, out = true, b.reasons[i], nil
		case verdict&dropped != 0:
			effect.Dropped = true
		default:
			out = slices.Insert(out, 0, b.At(i))
		}
		copied += in.Bytes()
		for _, e := range out {
			effect.Out, copied = append(effect.Out, e.Snapshot()), copied+e.Bytes()
		}
		effects = append(effects, effect)
	}
	return effects
}
