package pattern

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"
)

// class is a set of characters, prepared for matching. A byte that is not UTF-8 counts as U+FFFD.
type class struct {
	set parse.Set
	// passes has the bytes that need no decoding to be accepted: the ASCII members, and all others too if every
	// character beyond ASCII is a member.
	passes    [256]bool
	bytes     byteSet // those that a member can hold
	asciiOnly bool
	// A class that lacks at most one character, as [^"] does, is scanned by a search for that.
	hasAll    bool
	lacksOnly int // that character if it is ASCII, or -1
}

func newClass(set parse.Set) *class {
	c := &class{set: set, asciiOnly: true}
	var passes byteSet
	for _, r := range set {
		for b := r.Lo; b <= min(r.Hi, unicode.MaxASCII); b++ {
			passes = passes.union(bytesOf(int(b)))
		}
		if r.Lo <= utf8.RuneSelf && r.Hi == unicode.MaxRune {
			passes = passes.union(nonASCIIBytes)
		}
		c.asciiOnly = r.Hi <= unicode.MaxASCII
	}
	for b := range c.passes {
		c.passes[b] = passes.has(b)
	}
	c.bytes = passes
	if !c.asciiOnly {
		c.bytes = passes.union(nonASCIIBytes)
	}
	lacks := anyByte.without(passes).without(bytesOf(endOfText))
	c.hasAll = lacks == byteSet{}
	c.lacksOnly = lacks.only()
	return c
}

// widthAt returns the size of the character at pos if that is a member, and otherwise 0.
func (c *class) widthAt(text []byte, pos int) int {
	switch {
	case pos >= len(text):
		return 0
	case text[pos] >= utf8.RuneSelf:
		return c.widthIfMember(utf8.DecodeRune(text[pos:]))
	case c.passes[text[pos]]:
		return 1
	}
	return 0
}

// widthBefore is widthAt for the character that ends at pos.
func (c *class) widthBefore(text []byte, pos int) int {
	switch {
	case pos == 0:
		return 0
	case text[pos-1] >= utf8.RuneSelf:
		return c.widthIfMember(utf8.DecodeLastRune(text[:pos]))
	case c.passes[text[pos-1]]:
		return 1
	}
	return 0
}

func (c *class) widthIfMember(r rune, size int) int {
	if c.set.Has(r) {
		return size
	}
	return 0
}

// pass moves over the bytes of c.passes.
func (c *class) pass(text []byte, pos int) int {
	for pos < len(text) && c.passes[text[pos]] {
		pos++
	}
	return pos
}

// skipAll returns where the run of members that starts at pos ends.
func (c *class) skipAll(text []byte, pos int) int {
	switch {
	case c.asciiOnly:
		return c.pass(text, pos)
	case c.hasAll:
		return len(text)
	case c.lacksOnly >= 0:
		return indexOrEnd(text, pos, c.lacksOnly)
	}
	for {
		pos = c.pass(text, pos)
		width := c.widthAt(text, pos)
		if width == 0 {
			return pos
		}
		pos += width
	}
}

// skip moves over up to limit members, and says how many there were.
func (c *class) skip(text []byte, pos, limit int) (end, count int) {
	for ; count < limit; count++ {
		width := c.widthAt(text, pos)
		if width == 0 {
			break
		}
		pos += width
	}
	return pos, count
}

// indexOrEnd returns the position of the first byte b from pos on, or else len(text).
func indexOrEnd(text []byte, pos, b int) int {
	i := bytes.IndexByte(text[pos:], byte(b))
	if i < 0 {
		return len(text)
	}
	return pos + i
}
