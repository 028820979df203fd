package jms

import "strings"

// frameDelimiters are the bytes that end a header or a frame.
const frameDelimiters = "\r\n\x00"

// A header's special bytes, and the letter that follows a backslash in place of each.
const (
	specials = "\r\n:\\"
	escapes  = "rnc\\"
)

// frame is one that the broker sent. Its bytes last until the next is read.
type frame struct {
	command string
	fields  []field
	body    []byte

	// longBody says that body is only the start of it, and longHeaders that some fields were left out.
	longBody, longHeaders bool
}

// field is a received header, unescaped.
type field struct{ name, value []byte }

// get returns the value of the first header with this name, or nil.
func (f *frame) get(name string) []byte {
	for _, field := range f.fields {
		if string(field.name) == name {
			return field.value
		}
	}
	return nil
}

// header is one to send.
type header struct{ name, value string }

// encode returns a frame with no body, leaving out headers with no value. No value may hold a NUL, nor
// in a CONNECT frame, which has no escapes, any of frameDelimiters.
func encode(command string, headers ...header) []byte {
	text := append([]byte(command), '\n')
	for _, h := range headers {
		if h.value == "" {
			continue
		}
		text = append(text, h.name...)
		text = append(text, ':')
		if command == "CONNECT" {
			text = append(text, h.value...)
		} else {
			text = appendEscaped(text, []byte(h.value))
		}
		text = append(text, '\n')
	}
	return append(text, '\n', 0)
}

func appendAck(dst, id []byte) []byte {
	dst = append(dst, "ACK\nid:"...)
	dst = appendEscaped(dst, id)
	return append(dst, "\n\n\x00"...)
}

func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		if i := strings.IndexByte(specials, c); i >= 0 {
			dst = append(dst, '\\', escapes[i])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// unescape works in place. An unknown escape stays as it is, so that one odd header cannot block a queue.
func unescape(text []byte) []byte {
	plain := text[:0]
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			if n := strings.IndexByte(escapes, text[i+1]); n >= 0 {
				c = specials[n]
				i++
			}
		}
		plain = append(plain, c)
	}
	return plain
}
