package pattern

import "math/bits"

// endOfText stands for the byte after the last.
const endOfText = 256

func byteAt(text []byte, pos int) int {
	if pos < len(text) {
		return int(text[pos])
	}
	return endOfText
}

// byteSet is a set of bytes, which may also hold endOfText.
type byteSet [5]uint64

var (
	anyByte       = byteSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0), 1}
	nonASCIIBytes = byteSet{2: ^uint64(0), 3: ^uint64(0)}
)

func bytesOf(members ...int) (s byteSet) {
	for _, b := range members {
		s[b/64] |= 1 << (b % 64)
	}
	return s
}

func (s byteSet) has(b int) bool { return s[b/64]>>(b%64)&1 != 0 }

func (s byteSet) union(other byteSet) byteSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

func (s byteSet) without(other byteSet) byteSet {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

func (s byteSet) intersect(other byteSet) byteSet { return s.without(anyByte.without(other)) }

// only returns the set's member if that is a single ASCII byte, and otherwise -1.
func (s byteSet) only() int {
	for i, word := range s[:2] {
		b := 64*i + bits.TrailingZeros64(word)
		if word != 0 && s == bytesOf(b) {
			return b
		}
	}
	return -1
}

// byteTable is a byteSet in the form that is quickest to look up.
type byteTable struct {
	has  [endOfText + 1]bool
	only int // as byteSet.only
}

func (s byteSet) table() *byteTable {
	t := &byteTable{only: s.only()}
	for b := range t.has {
		t.has[b] = s.has(b)
	}
	return t
}
