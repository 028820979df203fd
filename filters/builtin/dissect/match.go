package dissect

import (
	"bytes"
	"fmt"

	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

var unparsed = []byte(field.Unparsed)

// match is a text that a pattern has cut. It keeps its buffers from one text to the next.
type match struct {
	*parser
	pattern *pattern
	pieces  [][]byte // the text of each key
	rest    []byte   // what follows the last delimiter
	joined  []byte
	object  *field.Object
}

// miss is how far a pattern got.
type miss struct {
	pattern int
	key     int // whose delimiter was not found, or -1 for the one that starts the pattern
	offset  int
}

// find cuts text with the first pattern that fits. Otherwise its error is about the one that got furthest.
func (m *match) find(text []byte) error {
	best := miss{offset: -1}
	for i, p := range m.compiled {
		missed, ok := m.cut(p, text)
		if ok {
			m.pattern = p
			return nil
		}
		missed.pattern = i
		if missed.offset > best.offset {
			best = missed
		}
	}
	keys := m.compiled[best.pattern].keys
	prefix := "the dissect pattern does not match"
	if len(m.compiled) > 1 {
		prefix = fmt.Sprintf("no dissect pattern matches; pattern %d got furthest", best.pattern+1)
	}
	if best.key < 0 {
		return fmt.Errorf("%s: the text does not start with %q", prefix, keys[0].before)
	}
	k := keys[best.key]
	return fmt.Errorf("%s: the delimiter %q after %s was not found from byte %d on", prefix, k.after, k.source, best.offset+1)
}

func (m *match) cut(p *pattern, text []byte) (_ miss, ok bool) {
	m.pieces = m.pieces[:0]
	rest, ok := bytes.CutPrefix(text, p.keys[0].before)
	if !ok {
		return miss{key: -1}, false
	}
	for i := range p.keys {
		k := &p.keys[i]
		if len(k.after) == 0 { // the last key takes all but the line's end
			m.pieces = append(m.pieces, bytes.TrimRight(rest, "\r\n"))
			rest = nil
			break
		}
		end := bytes.Index(rest, k.after)
		if end < 0 {
			return miss{key: i, offset: len(text) - len(rest)}, false
		}
		piece := rest[:end]
		if k.padded && k.after[0] == ' ' { // in "%{level->} [", the spaces repeat, and not the whole delimiter
			piece = bytes.TrimRight(piece, " ")
		}
		m.pieces = append(m.pieces, piece)
		rest = rest[end+len(k.after):]
		for k.padded && bytes.HasPrefix(rest, k.after) {
			rest = rest[len(k.after):]
		}
	}
	m.rest = bytes.TrimSpace(rest)
	return miss{}, true
}

// build makes the object of the pieces.
func (m *match) build(e pipeline.Event) error {
	m.joined = m.joined[:0]
	m.object.Reset()
	for _, o := range m.pattern.outputs {
		value := m.pieces[o.parts[0]]
		if o.continues != nil {
			value = m.join(takeField(e, *o.continues), o.parts)
		} else if len(o.parts) > 1 {
			value = m.join(nil, o.parts)
		}
		if o.nameFrom == nil {
			m.object.Add(value, o.as, o.name...)
		} else if err := m.addIndirect(e, o, value); err != nil {
			return err
		}
	}
	if len(m.rest) > 0 {
		m.object.Add(m.rest, field.String, unparsed)
	}
	return nil
}

// takeField removes a field that holds text from the body, and returns the text, or nil.
func takeField(e pipeline.Event, path document.Path) []byte {
	root, _ := document.Of(e) // a body that is no JSON has no fields
	found := root.Find(path)
	if found.Kind() != document.String {
		return nil
	}
	root.Remove(path)
	return found.Text()
}

// join appends the texts of some keys to first, which may be nil. The result is valid until the next build.
func (m *match) join(first []byte, parts []int) []byte {
	if first == nil {
		first = m.pieces[parts[0]]
		parts = parts[1:]
	}
	if len(parts) == 0 {
		return first
	}
	start := len(m.joined)
	m.joined = append(m.joined, first...)
	for _, i := range parts {
		switch delimiter := m.pattern.keys[i].before; {
		case m.AppendSeparator != nil:
			m.joined = append(m.joined, *m.AppendSeparator...)
		case len(delimiter) == 0:
			m.joined = append(m.joined, ' ')
		default:
			m.joined = append(m.joined, delimiter...)
		}
		m.joined = append(m.joined, m.pieces[i]...)
	}
	return m.joined[start:]
}

func (m *match) addIndirect(e pipeline.Event, o *output, value []byte) error {
	k := &m.pattern.keys[o.parts[0]]
	var name []byte
	if o.nameFrom.parts != nil {
		name = m.join(nil, o.nameFrom.parts)
	} else {
		root, _ := document.Of(e) // a body that is no JSON has no fields
		name = root.Find(o.nameFrom.path).Text()
	}
	if len(name) == 0 {
		return fmt.Errorf("%s has no name, because %q is empty or missing", k.source, k.name)
	}
	as, ok := m.Convert[string(name)]
	if !ok {
		as = o.as
	}
	// The object's own error would quote the name, which is a part of the event.
	m.joined, ok = as.Append(m.joined, value)
	if !ok {
		return fmt.Errorf("the text of %s is not a valid %s", k.source, as)
	}
	m.object.Add(value, as, name)
	return nil
}
