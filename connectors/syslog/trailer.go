package syslog

import "bytes"

// trailer learns which byte ends a connection's messages: a line feed or a NUL (RFC 6587, 3.4.2). The other byte is
// then ordinary text, like the line feeds of a stack trace. But if a priority follows it, it starts a new message and
// becomes the trailer.
type trailer struct {
	known bool
	nul   bool
}

// index returns where in block the current message ends, or -1. The block is all that has arrived.
func (t *trailer) index(block []byte) int {
	if !t.known && !t.guess(block) {
		return -1
	}
	usual := byte('\n')
	other := byte(0)
	if t.nul {
		usual, other = other, usual
	}
	end := bytes.IndexByte(block, usual)
	message := block
	if end >= 0 {
		message = block[:end]
	}
	for from := 0; ; {
		i := bytes.IndexByte(message[from:], other)
		if i < 0 {
			return end
		}
		from += i + 1
		if startsWithPriority(block[from:]) {
			t.nul = !t.nul
			return from - 1
		}
		// Nothing follows the NUL to show whether it ends the message. Assume so, or the message could wait for ever.
		if other == 0 && from == len(block) {
			t.known = false
			return from - 1
		}
	}
}

// guess chooses the trailer from the first block that holds a line feed or a NUL, and reports whether block is such a
// one.
func (t *trailer) guess(block []byte) bool {
	hasLineFeed := bytes.IndexByte(block, '\n') >= 0
	_, afterNUL, hasNUL := bytes.Cut(block, []byte{0})
	t.known = hasLineFeed || hasNUL
	t.nul = hasNUL && (!hasLineFeed || len(afterNUL) == 0 || startsWithPriority(afterNUL))
	return t.known
}

func startsWithPriority(text []byte) bool {
	return len(text) >= 2 && text[0] == '<' && isDigit(text[1])
}
