package syslog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/sluice-stream/sluice/connectors/internal/listen"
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
	// lost, if set, says why there is no text.
	lost error
}

// framer cuts a stream by either method of RFC 6587: a trailer after each message, or its length before it.
// It holds only bytes that have arrived, and about limit of those at most.
type framer struct {
	stream  *bufio.Reader
	limit   int
	held    *listen.Unfinished
	trailer trailer
	counted bool // the sender has declared a length before
	// starting is called when a message's first byte has come. It may change limit.
	starting func()
}

func newFramer(r io.Reader, limit int, held *listen.Unfinished) *framer {
	return &framer{stream: bufio.NewReaderSize(r, readSize), limit: limit, held: held, starting: func() {}}
}

// maxHeld returns the most bytes that a framer holds. A carriage return does not count toward the limit.
func maxHeld(limit int) int { return limit + len("\r") }

// each calls emit with every frame, and returns the error that ended the stream. Once the underlying reader has failed,
// it must fail on every later call.
func (f *framer) each(emit func(frame)) (err error) {
	for err == nil {
		if _, err := f.arrived(); err != nil {
			return err
		}
		f.starting()
		if length := f.cutLength(); length > 0 {
			err = f.readCounted(length, emit)
		} else {
			err = f.readToTrailer(emit)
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
			f.consume(i + 1)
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

// arrived waits for at least one byte, and returns all that is buffered. That is valid until the next wait.
func (f *framer) arrived() ([]byte, error) {
	if _, err := f.stream.Peek(1); err != nil {
		return nil, err
	}
	return f.stream.Peek(f.stream.Buffered())
}

// consume passes over bytes that are buffered, which cannot fail.
func (f *framer) consume(n int) { _, _ = f.stream.Discard(n) }

// finish returns the frame of what is held, followed by end.
func (f *framer) finish(end []byte) frame {
	text, err := f.held.Take(end)
	return frame{text: text, lost: err}
}

func (f *framer) readCounted(length int64, emit func(frame)) error {
	keep := int(min(length, int64(f.limit)))
	for {
		block, err := f.arrived()
		if err != nil {
			cut := f.finish([]byte{})
			cut.fault = fmt.Sprintf("the connection ended after %d of the message's %d bytes", len(cut.text), length)
			emit(cut)
			return err
		}
		missing := keep - f.held.Len()
		if len(block) < missing {
			f.held.Append(block)
			f.consume(len(block))
			continue
		}
		message := f.finish(block[:missing])
		f.consume(missing)
		if length == int64(keep) {
			emit(message)
			return nil
		}
		emit(message.tooLong(f.limit))
		_, err = io.CopyN(io.Discard, f.stream, length-int64(keep))
		return err
	}
}

func (f *framer) readToTrailer(emit func(frame)) error {
	for {
		block, err := f.arrived()
		if errors.Is(err, io.EOF) {
			f.emitLine(nil, "", emit)
			return err
		}
		if err != nil {
			f.emitLine(nil, "the connection was closed before the message's line feed came", emit)
			return err
		}
		end := f.trailer.index(block)
		switch {
		case end >= 0:
			f.emitLine(block[:end], "", emit)
			f.consume(end + 1)
			return nil
		case f.held.Len()+len(block) > maxHeld(f.limit):
			emit(f.finish(block).tooLong(f.limit))
			return f.skipToTrailer()
		}
		f.held.Append(block)
		f.consume(len(block))
	}
}

// emitLine emits what is held, followed by end, unless that is blank.
func (f *framer) emitLine(end []byte, fault string, emit func(frame)) {
	line := f.finish(end)
	line.text = bytes.TrimSuffix(line.text, []byte("\r"))
	line.fault = fault
	switch {
	case len(line.text) > f.limit:
		emit(line.tooLong(f.limit))
	case len(line.text) > 0 || line.lost != nil:
		emit(line)
	}
}

func (f *framer) skipToTrailer() error {
	for {
		block, err := f.arrived()
		if err != nil {
			return err
		}
		if end := f.trailer.index(block); end >= 0 {
			f.consume(end + 1)
			return nil
		}
		f.consume(len(block))
	}
}

// tooLong returns the first part of a frame that is over the limit.
func (f frame) tooLong(limit int) frame {
	f.text = f.text[:min(len(f.text), limit)]
	f.fault = fmt.Sprintf("the message has more than %d bytes, and only those are kept here; "+
		"raise the source's max_event_size to accept such messages", limit)
	return f
}
