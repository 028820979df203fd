// Package flumeevent reads and writes Flume's AvroFlumeEvent in Avro's binary encoding, with no container:
// a map of string headers, then the body as bytes. Nothing here allocates, and no length in the input is trusted.
//
// Like its parent, this package is outside the compatibility promise.
package flumeevent

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"

	"github.com/sluice-stream/sluice/pipeline"
)

var (
	errDamaged  = errors.New("not an AvroFlumeEvent: a length is negative or runs past the end")
	errTrailing = errors.New("not an AvroFlumeEvent: bytes follow the body")
	errHeaders  = fmt.Errorf("the AvroFlumeEvent has more than %d headers", pipeline.MaxHeaders)
)

// Append appends the encoding of e to dst. It leaves out the headers that omit, if not nil, returns true for.
// The format has no missing body, so that becomes an empty one.
func Append(dst []byte, e pipeline.Event, omit func(name []byte) bool) []byte {
	var count int64
	for name := range e.Headers() {
		if omit == nil || !omit(name) {
			count++
		}
	}
	if count > 0 {
		dst = binary.AppendVarint(dst, count)
		for name, value := range e.Headers() {
			if omit == nil || !omit(name) {
				dst = appendBytes(dst, name)
				dst = appendBytes(dst, value)
			}
		}
	}
	dst = append(dst, 0) // the end of the headers
	return appendBytes(dst, e.Body())
}

func appendBytes(dst, bytes []byte) []byte {
	dst = binary.AppendVarint(dst, int64(len(bytes)))
	return append(dst, bytes...)
}

// Event is a valid encoded event. It points into the bytes that it was read from.
type Event struct {
	// Body is never nil.
	Body    []byte
	headers []byte
	count   int // of headers
}

// Cut reads the event that data starts with, and returns what follows it.
func Cut(data []byte) (e Event, rest []byte, err error) {
	count := 0
	rest, err = walkHeaders(data, func(_, _ []byte) bool {
		count++
		return true
	})
	if err != nil {
		return Event{}, nil, err
	}
	headers := data[:len(data)-len(rest)]
	body, rest, ok := cutBytes(rest)
	if !ok {
		return Event{}, nil, errDamaged
	}
	return Event{body, headers, count}, rest, nil
}

// Parse reads data, which must be exactly one event of at most [pipeline.MaxHeaders] headers.
func Parse(data []byte) (Event, error) {
	e, rest, err := Cut(data)
	if len(rest) > 0 {
		return Event{}, errTrailing
	}
	if e.count > pipeline.MaxHeaders {
		return Event{}, errHeaders
	}
	return e, err
}

// Headers yields each header's name and value.
func (e Event) Headers() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) { _, _ = walkHeaders(e.headers, yield) }
}

// AddTo adds a copy of the event to b. One with too many headers fails, as [HeaderSetter] describes.
func (e Event) AddTo(b *pipeline.Batch) pipeline.Event {
	added := b.Add(e.Body)
	headers := HeaderSetter{Event: added}
	for name, value := range e.Headers() {
		headers.Set(string(name), value)
	}
	headers.Finish()
	return added
}

// walkHeaders reads an Avro map: blocks of entries, each led by its count, up to a count of zero.
// A negative count stands for its opposite, and is followed by the block's size in bytes.
func walkHeaders(data []byte, yield func(name, value []byte) bool) (rest []byte, err error) {
	for {
		count, rest, ok := cutLong(data)
		switch {
		case !ok:
			return nil, errDamaged
		case count == 0:
			return rest, nil
		case count > int64(len(rest)) || count < -int64(len(rest)):
			return nil, errDamaged
		case count < 0:
			count = -count
			if _, rest, ok = cutLong(rest); !ok {
				return nil, errDamaged
			}
		}
		for range count {
			name, afterName, nameOK := cutBytes(rest)
			value, afterValue, valueOK := cutBytes(afterName)
			if !nameOK || !valueOK {
				return nil, errDamaged
			}
			if !yield(name, value) {
				return nil, nil
			}
			rest = afterValue
		}
		data = rest
	}
}

func cutLong(data []byte) (n int64, rest []byte, ok bool) {
	n, width := binary.Varint(data)
	if width <= 0 {
		return 0, nil, false
	}
	return n, data[width:], true
}

func cutBytes(data []byte) (bytes, rest []byte, ok bool) {
	n, rest, ok := cutLong(data)
	if !ok || n < 0 || n > int64(len(rest)) {
		return nil, nil, false
	}
	return rest[:n:n], rest[n:], true
}
