package field

import (
	"bytes"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// maxPadding bounds the nulls that are added to an array so that it reaches an index.
const maxPadding = 100_000

// Set returns a copy of body, which must have passed [CheckObject], with the field set to a JSON value.
//
// It makes the objects that the path needs, or arrays where a name is an index, and replaces any other value that is
// in the way. It fails on an array where the path has a name that is no index.
func (p Path) Set(body, value []byte) ([]byte, error) {
	w := writer{value: value, out: make([]byte, 0, len(body)+len(value)+4*len(p.text))}
	w.set(body, p.steps)
	if w.failed {
		return nil, fmt.Errorf("the body has no place for the field %s", p.text)
	}
	return w.out, nil
}

// writer copies a body, and puts a value into it on the way.
type writer struct {
	value  []byte
	out    []byte
	failed bool
}

// set writes old with the value at the end of the steps.
func (w *writer) set(old []byte, steps []step) {
	start := jsonscan.SkipSpace(old, 0)
	if len(steps) == 0 {
		w.create(nil)
		return
	}
	if old[start] != '{' && old[start] != '[' {
		old = []byte("{}")
		if steps[0].index >= 0 {
			old = []byte("[]")
		}
	}
	members := jsonscan.Open(old, start, jsonscan.MaxDepth)
	count := 0
	for ; members.Next(); count++ {
		if steps[0].matches(&members, count) {
			w.out = append(w.out, old[:members.ValueSpan.Start]...)
			w.set(members.Value(), steps[1:])
			w.out = append(w.out, old[members.ValueSpan.End:]...)
			return
		}
	}
	end, _ := members.End() // the body has been checked
	w.out = append(w.out, old[start:end-1]...)
	if count > 0 {
		w.out = append(w.out, ',')
	}
	if old[start] == '{' {
		w.finishObject(steps)
	} else {
		w.finishArray(count, steps)
	}
}

// create writes the value within new objects and arrays, one for each step.
func (w *writer) create(steps []step) {
	switch {
	case len(steps) == 0:
		w.out = append(w.out, w.value...)
	case steps[0].index == notIndex:
		w.out = append(w.out, '{')
		w.finishObject(steps)
	default:
		w.out = append(w.out, '[')
		w.finishArray(0, steps)
	}
}

// finishObject writes the last member of an object, for the first step, and closes the object.
func (w *writer) finishObject(steps []step) {
	w.out = jsonscan.AppendQuote(w.out, []byte(steps[0].name))
	w.out = append(w.out, ':')
	w.create(steps[1:])
	w.out = append(w.out, '}')
}

// finishArray is like finishObject, for an array that has count elements so far.
func (w *writer) finishArray(count int, steps []step) {
	padding := max(steps[0].index-count, 0)
	if steps[0].index == notIndex || padding > maxPadding {
		w.failed = true
		return
	}
	w.out = append(w.out, bytes.Repeat([]byte("null,"), padding)...)
	w.create(steps[1:])
	w.out = append(w.out, ']')
}
