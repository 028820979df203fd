package field

import (
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// layout is the text of a JSON object, less its values.
type layout struct {
	text []byte
	gaps []gap
}

// gap is a place in a layout's text, and the number of the value that goes there.
type gap struct{ offset, value int }

// member is a name in an object, with the numbers of its values and the members within it.
type member struct {
	name    string
	values  []int
	members []*member
}

// newLayout returns the layout for values with these names.
func newLayout(names []Name) *layout {
	type place struct {
		parent *member
		name   string
	}
	root := &member{}
	members := make(map[place]*member, len(names))
	for i, name := range names {
		m := root
		for _, part := range name {
			if !utf8.Valid(part) { // or else two names could become the same only once they are written
				part = jsonscan.ReplaceInvalidUTF8(part)
			}
			at := place{m, string(part)}
			m = members[at]
			if m == nil {
				m = &member{name: at.name}
				members[at] = m
				at.parent.members = append(at.parent.members, m)
			}
		}
		m.values = append(m.values, i)
	}
	l := &layout{gaps: make([]gap, 0, len(names))}
	l.addObject(root.members)
	return l
}

func (l *layout) addObject(members []*member) {
	l.text = append(l.text, '{')
	for i, m := range members {
		if i > 0 {
			l.text = append(l.text, ',')
		}
		l.text = jsonscan.AppendQuote(l.text, []byte(m.name))
		l.text = append(l.text, ':')
		switch {
		case len(m.values) == 0:
			l.addObject(m.members)
		case len(m.values) == 1 && len(m.members) == 0:
			l.addGap(m.values[0])
		default:
			l.addArray(m)
		}
	}
	l.text = append(l.text, '}')
}

func (l *layout) addArray(m *member) {
	l.text = append(l.text, '[')
	for i, value := range m.values {
		if i > 0 {
			l.text = append(l.text, ',')
		}
		l.addGap(value)
	}
	if len(m.members) > 0 {
		l.text = append(l.text, ',')
		l.addObject(m.members)
	}
	l.text = append(l.text, ']')
}

func (l *layout) addGap(value int) { l.gaps = append(l.gaps, gap{len(l.text), value}) }
