package template

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// reference is an escape such as %{app} or %{body.app:-none}, which reads a part of the event.
type reference struct {
	// name is the escape's text before any fallback. A header with this very name comes first, since a header's name
	// may look like a place.
	name     string
	place    expression.Place // zero if name is only a header's
	path     []step           // to the place, if that is a field
	fallback *string
}

// step leads from an object or array to one of its members.
type step struct {
	name  string
	index int // in an array, or -1 if name is no number
}

var (
	placeStart = regexp.MustCompile(`^(\[|body($|[.\[])|headers[.\[])`)
	// referenceText matches a name, any fallback, and the closing brace. In a quoted name, "}" and ":-" are text.
	referenceText = regexp.MustCompile(`^((?:\["(?:\\.|[^"\\])*"\]|\['[^']*'\]|[^}])*?)(:-[^}]*)?\}`)
)

// parseReference reads what follows "%{".
func parseReference(text string) (p part, rest string, err error) {
	match := referenceText.FindStringSubmatch(text)
	if match == nil || strings.Contains(match[0], "%{") {
		return p, "", errors.New("%{ is not closed; write %{name} or %{name:-fallback}")
	}
	r := &reference{name: match[1]}
	if r.name == "" || r.name != strings.TrimSpace(r.name) {
		return p, "", fmt.Errorf("%q needs the name of a header or a field, with no spaces around it", "%{"+match[0])
	}
	if fallback, ok := strings.CutPrefix(match[2], ":-"); ok {
		r.fallback = &fallback
	}
	if placeStart.MatchString(r.name) {
		if r.place, err = expression.ParsePlace(r.name); err != nil {
			return p, "", err
		}
	}
	for _, name := range r.place.Path.Names() {
		r.path = append(r.path, newStep(name))
	}
	return part{kind: eventValue, reference: r}, text[len(match[0]):], nil
}

func newStep(name string) step {
	index, err := strconv.ParseUint(name, 10, 31)
	if err != nil {
		return step{name, -1}
	}
	return step{name, int(index)}
}

func (r *reference) readsBody() bool { return !r.place.IsZero() && !r.place.IsHeader() }

// read returns the text that r names in e, or nil if there is none. The text may lie in scratch, which it reuses.
func (r *reference) read(e pipeline.Event, scratch *[]byte) []byte {
	switch header := e.Header(r.name); {
	case header != nil, r.place.IsZero():
		return header
	case r.place.IsHeader():
		return e.Header(r.place.Header)
	case r.place.IsBody():
		return e.Body()
	}
	value, _ := findField(e.Body(), r.path)
	switch {
	case value == nil, value[0] == 'n', value[0] == '{', value[0] == '[':
		return nil
	case value[0] != '"':
		return value
	case len(value) == len(`""`):
		return value[:0]
	}
	*scratch, _ = jsonscan.AppendUnescape((*scratch)[:0], value)
	return *scratch
}

// missing says why read found nothing in e.
func (r *reference) missing(e pipeline.Event) error {
	advice := fmt.Sprintf("write %%{%s:-fallback} to give a default", r.name)
	switch {
	case r.place.IsZero():
		if value, _ := findField(e.Body(), []step{newStep(r.name)}); value != nil {
			advice = fmt.Sprintf("write %%{body.%s} for the body's field, or %%{%[1]s:-fallback} to give a default", r.name)
		}
		return fmt.Errorf("the event has no header %q; %s", r.name, advice)
	case r.place.IsHeader():
		return fmt.Errorf("the event has no header %q; %s", r.place.Header, advice)
	case r.place.IsBody():
		return fmt.Errorf("the event has no body; %s", advice)
	}
	switch value, valid := findField(e.Body(), r.path); {
	case !valid:
		return fmt.Errorf("the body is not a JSON object or array, so it has no field %s; parse it first, or %s", r.name, advice)
	case value == nil, value[0] == 'n':
		return fmt.Errorf("the field %s is missing or null; %s", r.name, advice)
	}
	return fmt.Errorf("the field %s is an object or an array; name a value within it, or %s", r.name, advice)
}

// findField returns the JSON at a path, or nil, and reports whether the body is a valid object or array. It scans the
// body itself, because the shared document is kept in the batch, and sinks that run in parallel may only read that.
func findField(body []byte, path []step) (value []byte, valid bool) {
	value = format.TrimBOM(body)
	for depth, s := range path {
		value, valid = s.find(value)
		if value == nil {
			return nil, valid || depth > 0
		}
	}
	return value, true
}

// find returns the member of container that s names. Of a repeated name, the last counts.
func (s step) find(container []byte) (value []byte, valid bool) {
	start := jsonscan.SkipSpace(container, 0)
	members := jsonscan.Open(container, start, jsonscan.MaxDepth)
	for i := 0; members.Next(); i++ {
		isArray := container[start] == '['
		if isArray && i == s.index || !isArray && members.NameIs(s.name) {
			value = members.Value()
		}
	}
	end, err := members.End()
	if err != nil || jsonscan.SkipSpace(container, end) < len(container) {
		return nil, false
	}
	return value, true
}
