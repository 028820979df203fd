package http

import (
	"bytes"
	"io"
)

// recorder keeps what is read of a JSON array until it is taken, so that the text of an element is still there once
// that has turned out to be bad.
type recorder struct {
	io.Reader
	text   bytes.Buffer
	offset int64 // of the start of text
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.text.Write(p[:n])
	return n, err
}

// takeElement returns the next element, which ends at this offset. It is valid until the next Read.
func (r *recorder) takeElement(end int64) []byte {
	const space = " \t\r\n"
	text := r.text.Next(int(end - r.offset))
	r.offset = end
	text = bytes.TrimLeft(text, space)
	text = text[1:] // the bracket or the comma
	return bytes.TrimLeft(text, space)
}
