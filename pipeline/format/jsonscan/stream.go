package jsonscan

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// The faults of a stream, besides those of its JSON.
var (
	ErrNotArray = errors.New("the text does not start with an array")
	ErrTrailing = errors.New("text follows the array")
)

// minRead is the least room that a read is given.
const minRead = 4 << 10

// ArrayReader reads a stream that is one array, and holds only about one element of it at a time.
type ArrayReader struct {
	from    io.Reader
	readErr error  // the first error of from, which may be io.EOF
	buffer  []byte // what has been read, less what has been discarded
	dropped int    // how many bytes have been discarded
	offset  int    // in buffer, of the first byte that has not been used
	started bool   // an element has been returned
}

// NewArrayReader reads up to the array's opening bracket. If the stream starts otherwise, the error is [ErrNotArray].
func NewArrayReader(from io.Reader) (*ArrayReader, error) {
	a := &ArrayReader{from: from}
	c, err := a.peek()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if c != '[' {
		return nil, ErrNotArray
	}
	a.offset++
	return a, nil
}

// Next returns the next element, which is valid JSON, and may be used until the next call. After the last one it reads
// to the end of the stream, and returns [io.EOF] or [ErrTrailing]. Any error ends the reader's use.
func (a *ArrayReader) Next() ([]byte, error) {
	c, err := a.peek()
	switch {
	case err != nil:
		return nil, a.truncated()
	case c == ']':
		a.offset++
		if _, err := a.peek(); err != nil {
			return nil, err
		}
		return nil, ErrTrailing
	case !a.started:
		a.started = true
	case c == ',':
		a.offset++
	default:
		return nil, a.faultAt(a.offset, ErrSyntax)
	}
	return a.element()
}

func (a *ArrayReader) element() ([]byte, error) {
	for {
		a.offset = SkipSpace(a.buffer, a.offset)
		end, err := SkipValue(a.buffer, a.offset, MaxDepth-1)
		switch {
		case end == len(a.buffer) && a.readErr == nil: // even a whole number may go on
			a.fill()
		case errors.Is(err, ErrTruncated):
			return nil, a.truncated()
		case err != nil:
			return nil, a.faultAt(end, err)
		default:
			element := a.buffer[a.offset:end]
			a.offset = end
			return element, nil
		}
	}
}

// peek skips white space, and returns the byte after it without using it.
func (a *ArrayReader) peek() (byte, error) {
	for {
		a.offset = SkipSpace(a.buffer, a.offset)
		if a.offset < len(a.buffer) {
			return a.buffer[a.offset], nil
		}
		if a.readErr != nil {
			return 0, a.readErr
		}
		a.fill()
	}
}

// fill discards what has been used, and reads until the rest has more than doubled. An element is checked again from
// its start after each fill, so the doubling keeps the work linear however small the reads are.
func (a *ArrayReader) fill() {
	a.buffer = append(a.buffer[:0], a.buffer[a.offset:]...)
	a.dropped += a.offset
	a.offset = 0
	for want := 2*len(a.buffer) + 1; len(a.buffer) < want && a.readErr == nil; {
		a.buffer = slices.Grow(a.buffer, minRead)
		var n int
		n, a.readErr = a.from.Read(a.buffer[len(a.buffer):cap(a.buffer)])
		a.buffer = a.buffer[:len(a.buffer)+n]
	}
}

// truncated says why the stream has ended within the array.
func (a *ArrayReader) truncated() error {
	if errors.Is(a.readErr, io.EOF) {
		return a.faultAt(len(a.buffer), ErrTruncated)
	}
	return a.readErr
}

func (a *ArrayReader) faultAt(offset int, fault error) error {
	return fmt.Errorf("%w at byte %d", fault, a.dropped+offset)
}
