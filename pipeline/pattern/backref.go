package pattern

import (
	"bytes"
	"unicode/utf8"
)

func (m *Matcher) anyMatched(groups []int) bool {
	for _, group := range groups {
		if m.slots[2*group] >= 0 {
			return true
		}
	}
	return false
}

// backref returns the position on the other side of a group's text, or -1 if none of the groups' texts is at pos.
func (m *Matcher) backref(in *inst, pos int) int {
	for _, group := range in.groups {
		if m.slots[2*group] < 0 {
			continue
		}
		want := Group(m.text, m.slots, group)
		m.scanned(len(want))
		other := m.otherSide(in, pos, want)
		if other < 0 || other > len(m.text) || !isBoundary(m.text, other) {
			continue
		}
		got := m.text[min(pos, other):max(pos, other)]
		if bytes.Equal(got, want) || in.fold && bytes.EqualFold(got, want) {
			return other
		}
	}
	return -1
}

// otherSide returns where a copy of want would end. In another letter case, it can have another number of bytes.
func (m *Matcher) otherSide(in *inst, pos int, want []byte) int {
	switch {
	case !in.fold && in.backward:
		return pos - len(want)
	case !in.fold:
		return pos + len(want)
	}
	for range utf8.RuneCount(want) {
		if in.backward {
			_, size := utf8.DecodeLastRune(m.text[:pos])
			pos -= size
		} else {
			_, size := utf8.DecodeRune(m.text[pos:])
			pos += size
		}
	}
	return pos
}
