// Package lines turns a stream of bytes into events, one for each line.
//
// A line ends with LF or CRLF. A UTF-8 byte order mark at the start of the stream is removed, and empty lines are
// skipped. A line over the size limit becomes a failed event that holds its first part.
package lines

import (
	"bytes"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	bom = "\xef\xbb\xbf"
	// keptBuffer is the most memory that a splitter keeps between lines.
	keptBuffer = 16 << 10
)

// Config holds the keys of every source that reads lines. Embed it.
type Config struct {
	MaxEventSize pipeline.Bytes `toml:"max_event_size" default:"1MiB" min:"1B" max:"128MiB"`
}

// NewSplitter returns a splitter for a stream whose next byte is at offset, the start of a line.
func (c Config) NewSplitter(offset int64) *Splitter {
	return &Splitter{limit: int(c.MaxEventSize), start: offset, consumed: offset}
}

// Splitter splits one stream, which it is given in blocks of any size. It holds no more than about one event.
type Splitter struct {
	// Added, if set, is called with each new event and the offset of its line in the stream.
	Added func(e pipeline.Event, offset int64)

	limit    int
	start    int64
	consumed int64
	held     []byte // the first part of the unfinished line
	last     byte   // its last byte so far, which held may lack
}

// Offset returns where the unfinished line starts: the place to resume from.
func (s *Splitter) Offset() int64 { return s.start }

// Consumed returns the offset of the next block.
func (s *Splitter) Consumed() int64 { return s.consumed }

// Reset drops the unfinished line. The next block is at offset.
func (s *Splitter) Reset(offset int64) { s.start, s.consumed, s.held = offset, offset, nil }

// Split adds the lines that end in block to b, and stops after one that brings b to size.
// It returns the part of block that it has not consumed, and keeps no reference to it.
func (s *Splitter) Split(b *pipeline.Batch, block []byte, size pipeline.Size) (rest []byte) {
	for {
		n := bytes.IndexByte(block, '\n')
		if n < 0 {
			s.hold(block)
			return nil
		}
		if s.consumed > s.start {
			s.hold(block[:n])
			s.Finish(b)
		} else if n > 0 {
			s.add(b, block[:n], int64(n), block[n-1])
			s.consumed += int64(n)
		}
		s.consumed++
		s.start, block = s.consumed, block[n+1:]
		if b.Full(size) {
			return block
		}
	}
}

// Finish adds the unfinished line, if there is one, to b. Call it at the end of the stream.
func (s *Splitter) Finish(b *pipeline.Batch) {
	s.add(b, s.held, s.consumed-s.start, s.last)
	s.start, s.held = s.consumed, s.held[:0]
	if cap(s.held) > keptBuffer {
		s.held = nil
	}
}

func (s *Splitter) hold(part []byte) {
	if len(part) == 0 {
		return
	}
	room := len(bom) + s.limit - len(s.held)
	s.held = append(s.held, part[:min(len(part), room)]...)
	s.consumed += int64(len(part))
	s.last = part[len(part)-1]
}

// add adds the line at s.start, given its first part, its length up to the LF, and its last byte.
func (s *Splitter) add(b *pipeline.Batch, first []byte, length int64, last byte) {
	if s.start == 0 && bytes.HasPrefix(first, []byte(bom)) {
		first, length = first[len(bom):], length-int64(len(bom))
	}
	if last == '\r' {
		length--
	}
	if length <= 0 {
		return
	}
	e := b.Add(first[:min(length, int64(s.limit))])
	if s.Added != nil {
		s.Added(e, s.start)
	}
	if length > int64(s.limit) {
		e.Fail(fmt.Sprintf("the line at offset %d has %d bytes, and only the first %d are kept here; "+
			"raise the source's max_event_size to accept such lines", s.start, length, s.limit))
	}
}
