package edit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// maxDepth bounds the levels that a step looks into. Each level reads its text once more.
const maxDepth = document.MaxPathDepth

var errTooDeep = fmt.Errorf("the body is nested more than %d levels deep", maxDepth)

// selection is a list of places that may have wildcards. It finds every member of a name that is repeated, however
// that is escaped, looks through arrays, and reads the dots in a name as nesting, so that no spelling of a document
// hides a value from it.
type selection struct {
	wholeBody bool
	fields    []*segment
	headers   []glob
}

// segment is one name of a path with wildcards.
type segment struct {
	name     glob
	names    document.Names // all that are worth looking at
	index    int            // in an array: an element's index, everyElement or withinElements
	anyDepth bool           // it follows **, so it is sought at all levels below too
	quoted   bool           // it is not sought before a dot in a name
	// whole, on a last segment, says that it does not select a name with dots that goes on after it.
	whole bool
	next  *segment
}

const (
	everyElement   = -1
	withinElements = -2 // the name is sought in each element
)

func parseSelection(places []string) (s selection, err error) {
	if len(places) == 0 {
		return s, errors.New(`the list is empty; name a field or a header, as in ["body.name"]`)
	}
	for _, text := range places {
		place, err := expression.ParsePlace(text)
		switch {
		case err != nil:
			return s, err
		case place.IsBody():
			s.wholeBody = true
		case place.IsHeader():
			s.headers = append(s.headers, parseGlob(place.Header, place.Quoted(0)))
		default:
			s.fields = append(s.fields, segmentsOf(place))
		}
	}
	return s, nil
}

// segmentsOf returns the first segment of a field's path.
func segmentsOf(place expression.Place) (first *segment) {
	for i, name := range slices.Backward(place.Path.Names()) {
		quoted := place.Quoted(i)
		if name == "**" && !quoted && first != nil {
			first.anyDepth = true
			first.names = document.AllNames
			continue
		}
		first = &segment{name: parseGlob(name, quoted), names: document.AllNames, index: withinElements, quoted: quoted, next: first}
		if quoted || !strings.Contains(name, "*") {
			first.names = document.NamesOf(name)
		}
		index, err := strconv.Atoi(name)
		switch {
		case err == nil && index >= 0:
			first.index = index
		case !quoted && (name == "*" || name == "**"):
			first.index = everyElement
		}
	}
	return first
}

// descend looks at one member of an object, or at element index of an array; index is -1 in an object. It reports
// whether the member is selected. If not, it returns what is to be sought within it, on top of ed.segments.
func (ed *editor) descend(sought []*segment, member document.Field, index int) (within []*segment, selected bool) {
	start := len(ed.segments)
	name := member.Name()
	for _, s := range sought {
		if s.anyDepth || index >= 0 && s.index == withinElements {
			ed.seek(start, s)
		}
		switch {
		case index < 0 && !s.name.matches(name):
		case index >= 0 && s.index != index && s.index != everyElement:
		case s.next == nil:
			ed.segments = ed.segments[:start]
			return nil, true
		default:
			ed.seek(start, s.next)
		}
	}
	if bytes.IndexByte(name, '.') >= 0 && ed.descendDots(start, sought, name) {
		ed.segments = ed.segments[:start]
		return nil, true
	}
	return ed.segments[start:], false
}

// descendDots takes each part of a name with dots as a level of its own, and reports whether one is selected.
// If not, it adds what is still sought after the last to the list that starts at ed.segments[start].
func (ed *editor) descendDots(start int, sought []*segment, name []byte) (selected bool) {
	ed.here = append(ed.here[:0], sought...)
	for part := range bytes.SplitSeq(name, []byte(".")) {
		ed.below = ed.below[:0]
		for _, s := range ed.here {
			if s.anyDepth {
				ed.below = withSegment(ed.below, s)
			}
			switch {
			case s.quoted && !s.name.matches(name), !s.quoted && !s.name.matches(part):
			case s.next == nil && s.whole && !s.quoted && len(part) < len(name):
			case s.next == nil:
				return true
			case s.quoted:
				ed.seek(start, s.next)
			default:
				ed.below = withSegment(ed.below, s.next)
			}
		}
		ed.here, ed.below = ed.below, ed.here
		name = name[min(len(part)+1, len(name)):]
	}
	for _, s := range ed.here {
		ed.seek(start, s)
	}
	return false
}

func withSegment(list []*segment, s *segment) []*segment {
	if slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

// seek adds a segment to the list that starts at ed.segments[start].
func (ed *editor) seek(start int, s *segment) {
	if !slices.Contains(ed.segments[start:], s) {
		ed.segments = append(ed.segments, s)
	}
}

// visitor says what a walk does.
type visitor struct {
	// selected, if set, is called for each selected field. The walk does not look within such a field.
	selected func(f document.Field, depth int) error
	// deleteOthers deletes every field that is not selected, and holds none that is.
	deleteOthers bool
}

// walk visits what is sought within a field, and reports whether there was any.
func (ed *editor) walk(f document.Field, sought []*segment, depth int, v *visitor) (found bool, err error) {
	if depth == maxDepth {
		return false, errTooDeep
	}
	index := -1
	isArray := f.Kind() == document.Array
	top := len(ed.segments)
	names := document.AllNames
	if !isArray && !v.deleteOthers {
		names = namesIn(sought)
	}
	for member := range f.MembersAmong(names) {
		if isArray {
			index++
		}
		within, wanted := ed.descend(sought, member, index)
		switch {
		case wanted && v.selected != nil:
			err = v.selected(member, depth+1)
		case len(within) > 0 && hasMembers(member):
			wanted, err = ed.walk(member, within, depth+1, v)
		}
		ed.segments = ed.segments[:top]
		if err != nil {
			return false, err
		}
		if v.deleteOthers && !wanted {
			member.Delete()
		}
		found = found || wanted
	}
	return found, nil
}

func namesIn(sought []*segment) (names document.Names) {
	for _, s := range sought {
		names |= s.names
	}
	return names
}

// eachField calls visit for each field that is selected in a document, which may be missing.
func (ed *editor) eachField(root document.Field, s *selection, visit func(f document.Field, depth int) error) error {
	switch {
	case !root.Exists():
		return nil
	case s.wholeBody:
		return visit(root, 0)
	}
	_, err := ed.walk(root, s.fields, 0, &visitor{selected: visit})
	return err
}

func (s *selection) readsBody() bool { return s.wholeBody || len(s.fields) > 0 }

// headerNames returns the names of the headers that are selected, or else of those that are not. They are valid until
// the next call, and the headers may be edited meanwhile.
func (ed *editor) headerNames(e pipeline.Event, s *selection, selected bool) []string {
	ed.headers = ed.headers[:0]
	if len(s.headers) == 0 {
		return nil
	}
	for name := range e.Headers() {
		if slices.ContainsFunc(s.headers, func(g glob) bool { return g.matches(name) }) == selected {
			ed.headers = append(ed.headers, unsafe.String(unsafe.SliceData(name), len(name))) // a batch's bytes never change
		}
	}
	return ed.headers
}
