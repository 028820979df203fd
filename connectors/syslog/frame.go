package syslog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	readSize = 32 << 10
	// maxDigits keeps a declared length within an int64.
	maxDigits = 18
)

// frame is one message of a stream.
type frame struct {
	// text is valid until the next frame is read.
	text []byte
	// fault, if set, says why text is only the first part of the message.
	fault string
}

// framer cuts a stream by either method of RFC 6587: a line feed after each message, or its length before it.
// It holds only bytes that have arrived, and about limit of those at most.
type framer struct {
	stream  *bufio.Reader
	limit   int
	held    []byte
	counted bool // the sender has declared a length before
}

func newFramer(r io.Reader, limit int) *framer {
	return &framer{stream: bufio.NewReaderSize(r, readSize), limit: limit}
}

// each calls emit with every frame, and returns the error that ended the stream. Reading must keep failing once it
// has failed.
func (f *framer) each(emit func(frame)) (err error) {
	for err == nil {
		if f.held = f.held[:0]; cap(f.held) > readSize {
			f.held = nil
		}
		if length := f.cutLength(); length > 0 {
			err = f.readCounted(length, emit)
		} else {
			err = f.readLine(emit)
		}
	}
	return err
}

// cutLength consumes a length and its space, or returns 0. A line may start with a number too, so the first length
// of a stream counts only if a priority follows it.
func (f *framer) cutLength() (length int64) {
	for i := 0; i <= maxDigits; i++ {
		c := f.peek(i)
		if c == ' ' && length > 0 && (f.counted || f.peek(i+1) == '<') {
			f.counted = true
			_, _ = f.stream.Discard(i + 1) // these are buffered
			return length
		}
		if !isDigit(c) {
			break
		}
		length = 10*length + int64(c-'0')
	}
	return 0
}

// peek returns the byte at i, or 0 if the stream ends before it.
func (f *framer) peek(i int) byte {
	ahead, err := f.stream.Peek(i + 1)
	if err != nil {
		return 0
	}
	return ahead[i]
}

func (f *framer) readCounted(length int64, emit func(frame)) error {
	keep := int(min(length, int64(f.limit)))
	for len(f.held) < keep {
		part, err := f.stream.Peek(min(keep-len(f.held), readSize))
		f.held = append(f.held, part...)
		_, _ = f.stream.Discard(len(part)) // these are buffered
		if err != nil {
			emit(frame{f.held, fmt.Sprintf("the connection ended after %d of the message's %d bytes", len(f.held), length)})
			return err
		}
	}
	if length == int64(keep) {
		emit(frame{text: f.held})
		return nil
	}
	emit(tooLong(f.held, f.limit))
	_, err := io.CopyN(io.Discard, f.stream, length-int64(keep))
	return err
}

func (f *framer) readLine(emit func(frame)) error {
	line, err := f.stream.ReadSlice('\n')
	for errors.Is(err, bufio.ErrBufferFull) && len(f.held)+len(line) <= f.limit+len("\r") {
		f.held = append(f.held, line...)
		line, err = f.stream.ReadSlice('\n')
	}
	if len(f.held) > 0 {
		f.held = append(f.held, line...)
		line = f.held
	}
	switch text := bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")); {
	case len(text) > f.limit:
		emit(tooLong(text, f.limit))
	case len(text) == 0:
	case err == nil || errors.Is(err, io.EOF):
		emit(frame{text: text})
	default:
		emit(frame{text, "the connection was closed before the message's line feed came"})
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = f.stream.ReadSlice('\n')
	}
	return err
}

func tooLong(text []byte, limit int) frame {
	return frame{text[:limit], fmt.Sprintf("the message has more than %d bytes, and only those are kept here; "+
		"raise the source's max_event_size to accept such messages", limit)}
}
