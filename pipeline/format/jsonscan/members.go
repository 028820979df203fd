package jsonscan

import "bytes"

// Span is the place of a token or value in a text: text[Start:End].
type Span struct{ Start, End int }

// Members walks over the members of an object, or the elements of an array, and checks each as it comes to it.
// It does not descend: to look into a member, open that at its own offset.
//
//	members := jsonscan.Open(text, 0, jsonscan.MaxDepth)
//	for members.Next() {
//		use(members.Name(), members.Value())
//	}
//	end, err := members.End()
type Members struct {
	// NameSpan and ValueSpan locate the current member. The name includes its quotes, and is empty in an array.
	NameSpan, ValueSpan Span

	scanner scanner
	offset  int // of the next byte to read, or a fault
	levels  int // of nesting that a member may have
	closer  byte
	started bool
	done    bool
}

// Open starts on the object or array whose bracket is text[start]. Anything else there is a fault. The whole of it may
// have maxDepth levels of nesting.
func Open(text []byte, start, maxDepth int) Members {
	m := Members{scanner: scanner{text: text}, offset: start + 1, levels: maxDepth - 1}
	switch at(text, start) {
	case '{':
		m.closer = '}'
	case '[':
		m.closer = ']'
	default:
		m.stop(faultAt(start))
		return m
	}
	if maxDepth < 1 {
		m.scanner.tooDeep = true
		m.stop(faultAt(start))
	}
	return m
}

// Next moves to the next member, which is valid JSON. It returns false at the end, and at a fault.
func (m *Members) Next() bool {
	if m.done {
		return false
	}
	text := m.scanner.text
	i := SkipSpace(text, m.offset)
	switch c := at(text, i); {
	case c == m.closer:
		m.stop(i + 1)
		return false
	case !m.started:
		m.started = true
	case c == ',':
		i = SkipSpace(text, i+1)
	default:
		i = faultAt(i)
	}
	if m.closer == '}' {
		m.NameSpan = Span{i, skipString(text, i)}
		i = SkipSpace(text, m.NameSpan.End)
		if at(text, i) != ':' {
			m.stop(faultAt(i))
			return false
		}
		i = SkipSpace(text, i+1)
	}
	if at(text, i) == '"' { // the usual value, which is worth saving a call for
		m.offset = skipString(text, i)
	} else {
		m.offset = m.scanner.skipValue(i, m.levels)
	}
	m.ValueSpan = Span{i, m.offset}
	m.done = m.offset < 0
	return !m.done
}

func (m *Members) stop(offset int) {
	m.offset = offset
	m.done = true
}

// End checks any members that are left, and returns what [SkipValue] does for the whole object or array.
func (m *Members) End() (end int, err error) {
	for !m.done {
		m.Next()
	}
	return m.scanner.result(m.offset)
}

// Name returns the current member's name as it is written, with its quotes.
func (m *Members) Name() []byte { return m.scanner.text[m.NameSpan.Start:m.NameSpan.End] }

// Value returns the current member's value as it is written. Its first byte tells its type.
func (m *Members) Value() []byte { return m.scanner.text[m.ValueSpan.Start:m.ValueSpan.End] }

// NameIs reports whether the current member of an object has this name, however it is escaped.
func (m *Members) NameIs(name string) bool {
	// The first byte settles most comparisons.
	first := m.scanner.text[m.NameSpan.Start+1]
	return (name == "" || first == name[0] || first == '\\') && m.nameIs(name)
}

func (m *Members) nameIs(name string) bool {
	quoted := m.Name()
	content := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(content, '\\') < 0 {
		return string(content) == name
	}
	return unescapesTo(content, name)
}
