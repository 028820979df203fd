package python

import (
	"math"
	"unicode/utf8"
)

// An answer is one value in the format of request.go. With no bytes, it is None.
type answer struct{ data []byte }

func (a *answer) reset() { a.data = recycle(a.data) }

func (a *answer) tag(tag byte) { a.data = append(a.data, tag) }

func (a *answer) sized(tag byte, size int) {
	a.data = le.AppendUint32(append(a.data, tag), uint32(size))
}

// tuple must be followed by that many values.
func (a *answer) tuple(size int) { a.sized(tagTuple, size) }

func (a *answer) bool(b bool) {
	if b {
		a.tag(tagTrue)
	} else {
		a.tag(tagFalse)
	}
}

func (a *answer) integer(n int64) {
	if n == int64(int32(n)) {
		a.sized(tagInt32, int(n))
	} else {
		a.data = le.AppendUint64(append(a.data, tagInt64), uint64(n))
	}
}

func (a *answer) float(f float64) {
	a.data = le.AppendUint64(append(a.data, tagFloat), math.Float64bits(f))
}

func (a *answer) bytes(b []byte) {
	a.sized(tagBytes, len(b))
	a.data = append(a.data, b...)
}

func (a *answer) text(b []byte) {
	if !utf8.Valid(b) {
		b = appendEscaped(nil, b)
	}
	a.sized(tagText, len(b))
	a.data = append(a.data, b...)
}

func (a *answer) string(s string) { a.text([]byte(s)) }

// optionalText leaves the answer as None if b is nil.
func (a *answer) optionalText(b []byte) {
	if b != nil {
		a.text(b)
	}
}

// A byte that is not valid UTF-8 is a lone surrogate in Python, from U+DC80 to U+DCFF. Marshal writes a surrogate as three
// bytes, like any other character of its size.
const (
	surrogateLead = 0xED
	anySurrogate  = 0xA0 // the least second byte of one
	escapedByte   = 0xB0 // the second byte of one that stands for a byte, less that byte's two highest bits
	continuation  = 0x80
	lowSixBits    = 0x3F
)

func appendEscaped(to, text []byte) []byte {
	for len(text) > 0 {
		char, size := utf8.DecodeRune(text)
		if char == utf8.RuneError && size == 1 {
			to = append(to, surrogateLead, escapedByte|text[0]>>6, continuation|text[0]&lowSixBits)
		} else {
			to = append(to, text[:size]...)
		}
		text = text[size:]
	}
	return to
}

// appendUnescaped undoes appendEscaped. Any other surrogate becomes U+FFFD.
func appendUnescaped(to, text []byte) []byte {
	for len(text) > 0 {
		if len(text) < 3 || text[0] != surrogateLead || text[1] < anySurrogate {
			to = append(to, text[0])
			text = text[1:]
			continue
		}
		if high := text[1] - escapedByte; high == 2 || high == 3 {
			to = append(to, high<<6|text[2]&lowSixBits)
		} else {
			to = utf8.AppendRune(to, utf8.RuneError)
		}
		text = text[3:]
	}
	return to
}
