package java

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// failed stands for the number of outputs of an event that has failed.
	failed = -1
	// unknown is the origin of an added event that does not show where it came from.
	unknown = -1
)

// results edits a batch as a filter's reply says. It keeps its memory from one reply to the next.
type results struct {
	outputs  []output
	headers  []header
	returned []bool // for each input, whether it is among the outputs
}

// output is an event that the plugin has returned.
type output struct {
	// isInput is false for an event that the plugin has added. origin says which of the result's inputs it is, or came from.
	isInput bool
	origin  int
	headers []header
	body    []byte
}

// apply reads the results for count events of b, from first on. Each result covers the next one or more of them.
func (s *results) apply(r *reply, b *pipeline.Batch, first, count int, routes bool) error {
	for end := first + count; first < end; {
		inputs := r.integer()
		outputs := r.integer()
		if inputs < 1 || inputs > end-first || outputs < failed || outputs > len(r.data) {
			return errBadReply
		}
		e := b.At(first)
		if outputs == failed {
			e.Fail("the plugin " + pipeline.Private(r.text()))
			first += inputs
			continue
		}
		if err := s.read(r, inputs, outputs); err != nil {
			return err
		}
		s.place(b, first)
		if routes {
			route(r, e)
		}
		first += inputs
	}
	return r.err
}

func route(r *reply, e pipeline.Event) {
	for range r.count() {
		e.Route(r.text())
	}
	for range r.count() {
		e.RouteOptional(r.text())
	}
}

func (s *results) read(r *reply, inputs, outputs int) error {
	s.outputs = s.outputs[:0]
	s.headers = s.headers[:0]
	s.returned = append(s.returned[:0], make([]bool, inputs)...)
	for range outputs {
		var o output
		o.isInput = r.flag()
		o.origin = r.integer()
		switch {
		case o.origin < unknown || o.origin >= inputs || o.isInput && o.origin == unknown:
			r.fail()
		case o.isInput:
			o.isInput = !s.returned[o.origin] // only the first copy keeps the id
			s.returned[o.origin] = true
		}
		start := len(s.headers)
		s.headers, o.body = r.event(s.headers)
		o.headers = s.headers[start:]
		s.outputs = append(s.outputs, o)
	}
	return r.err
}

// place puts the outputs in the place of the inputs, in the plugin's order.
//
// A batch can edit an event, drop it, and emit others behind it. So an input that comes in its turn is edited, and any
// other output is emitted behind the last input that was passed. An input that was moved takes its id with it. An added
// event's id derives from the input that it is emitted behind, which is the one that it most likely came from.
func (s *results) place(b *pipeline.Batch, first int) {
	passed := -1
	dropUntil := func(end int) {
		for passed+1 < end {
			passed++
			b.At(first + passed).Drop()
		}
	}
	followsInput := false
	for _, o := range s.outputs {
		if o.isInput && o.origin > passed {
			dropUntil(o.origin)
			passed = o.origin
			o.edit(b.At(first + passed))
			followsInput = true
			continue
		}
		dropUntil(max(s.parentOf(o, passed, followsInput), 0) + 1)
		followsInput = o.isInput
		o.emit(b, first, passed)
	}
	dropUntil(len(s.returned))
}

// parentOf returns the input to emit o behind. It goes on from the one that was passed only over dropped inputs.
func (s *results) parentOf(o output, passed int, followsInput bool) int {
	parent := o.origin
	if parent == unknown && !followsInput { // most likely each input is replaced by one event
		parent = passed + 1
	}
	if parent <= passed || parent >= len(s.returned) || slices.Contains(s.returned[passed+1:parent+1], true) {
		return passed
	}
	return parent
}

func (o output) emit(b *pipeline.Batch, first, behind int) {
	body := o.body
	if o.isInput {
		body = b.At(first + o.origin).Body() // it may be missing
	}
	e := b.At(first + behind).Emit(body)
	if o.origin != unknown {
		origin := b.At(first + o.origin)
		e.CopyHeaders(origin)
		e.CopyRoutes(origin)
		if o.isInput {
			e.SetID(origin.ID())
		}
	}
	o.edit(e)
}

// edit changes only what differs. So what Java cannot hold stays as it was: a missing body, or a binary header.
func (o output) edit(e pipeline.Event) {
	if !bytes.Equal(e.Body(), o.body) {
		e.SetBody(o.body)
	}
	var removed []string
	for name := range e.Headers() {
		kept := slices.ContainsFunc(o.headers, func(h header) bool { return bytes.Equal(h.name, name) })
		if !kept && !pipeline.IsAgentHeader(name) {
			removed = append(removed, string(name))
		}
	}
	for _, name := range removed {
		e.RemoveHeader(name)
	}
	for _, h := range o.headers {
		if old := e.Header(string(h.name)); old == nil || !sameInJava(old, h.value) {
			e.SetHeader(string(h.name), h.value)
		}
	}
}

// sameInJava reports whether returned is what a Java string makes of old. Java replaces the bytes that are not UTF-8.
func sameInJava(old, returned []byte) bool {
	if bytes.Equal(old, returned) {
		return true
	}
	replacement := []byte(string(utf8.RuneError))
	valid := func(text []byte) []byte { return bytes.ReplaceAll(bytes.ToValidUTF8(text, nil), replacement, nil) }
	return !utf8.Valid(old) && bytes.Contains(returned, replacement) && bytes.Equal(valid(old), valid(returned))
}
