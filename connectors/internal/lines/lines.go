// Package lines turns a stream of bytes into events, one for each line or for each run of joined lines.
//
// A line ends with LF or CRLF, or in some streams with CR (cr.go). A byte order mark at the start of the stream
// is removed, and empty lines are skipped, unless [Text.Keep] says otherwise.
// A line over the size limit becomes a failed event that holds its first part, and one that does not decode becomes
// a failed event that holds its bytes. Offsets count the bytes of the stream, before decoding.
//
// A line of a container's log is first unwrapped, and joined with its other pieces (container.go). Lines are then
// decoded, and become events by themselves, in runs (multiline.go, rule.go, trace.go), or as CSV records (csv.go).
package lines

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/containerlog"
)

const (
	// framing is the most bytes that a mark and a line ending take.
	framing = 6
	// keptBuffer is the most memory that a splitter keeps in a buffer between lines.
	keptBuffer = 16 << 10
)

var unlimited = pipeline.Size{Events: math.MaxInt, Bytes: math.MaxInt64}

// Splitter splits one stream, which it is given in blocks of any size. It holds no more than about one line and
// one event, or that for each of a container's streams.
type Splitter struct {
	// Added, if set, is called with each new event and the offset of its first line in the stream.
	Added func(e pipeline.Event, offset int64)
	// Warn, if set, logs what was guessed about the stream, once for each guess. Its arguments are those of slog.
	Warn func(message string, args ...any)

	keys     Text
	limit    int
	rawLimit int   // the length in the stream past which a line is too long to be worth decoding
	start    int64 // of the unfinished line
	consumed int64
	held     []byte  // the first part of the unfinished line
	last     [4]byte // its last bytes so far, which held may lack
	decoder  decoder
	state    State

	verbatim  bool           // each line is an event as it is
	rule      *Multiline     // nil if lines are not joined
	joined    multilineEvent // not used for a container, whose streams have their own
	container *containerLog  // nil for other formats
	csv       *csvFile       // nil for other formats

	keepEmpty, keepCR, keepMark bool
	detectCR                    bool
}

// Offset returns where the first byte is that has yet to go into an event: the place to resume from.
func (s *Splitter) Offset() int64 {
	switch {
	case s.container != nil:
		return s.container.offset(s.start)
	case s.csv != nil && len(s.csv.held.lines) > 0:
		return s.csv.held.lines[0].offset
	case s.joined.open():
		return s.joined.place.offset
	}
	return s.start
}

// Consumed returns the offset of the next block.
func (s *Splitter) Consumed() int64 { return s.consumed }

// InLine reports whether a line has begun and has yet to end.
func (s *Splitter) InLine() bool { return s.consumed > s.start }

// Reset drops all that is unfinished. The next block is at offset.
func (s *Splitter) Reset(offset int64) {
	if s.container != nil {
		s.container.reset(s.start, s.state.Carry)
	}
	if s.csv != nil {
		s.csv.reset()
	}
	s.start = offset
	s.consumed = offset
	s.held = nil
	s.last = [4]byte{}
	s.decoder.text = nil
	s.joined = multilineEvent{overflow: s.state.FirstPart < offset && offset <= s.state.LastPart}
}

// Split adds the events that end in block to b, and stops after a line that brings b to size.
// It returns the part of block that it has not consumed, and keeps no reference to it.
func (s *Splitter) Split(b *pipeline.Batch, block []byte, size pipeline.Size) (rest []byte) {
	for {
		n := s.lineEnd(block)
		if (n == 0 || s.csv != nil) && s.startsWithCRLine(block, n) {
			s.switchToCR(b)
			continue
		}
		if n == 0 {
			s.hold(block)
			return nil
		}
		if s.consumed > s.start {
			s.hold(block[:n])
			s.addHeld(b, len(s.decoder.lf))
		} else {
			line := block[:max(n-len(s.decoder.lf), 0)]
			s.add(b, line, int64(len(line)), line)
			s.consumed += int64(n)
			s.start = s.consumed
		}
		block = block[n:]
		if b.Full(size) {
			return block
		}
	}
}

// Finish adds all that is unfinished to b. Call it at the end of the stream.
func (s *Splitter) Finish(b *pipeline.Batch) {
	if s.consumed > s.start {
		s.addHeld(b, 0)
	}
	switch {
	case s.container != nil:
		s.finishStreams(b)
	case s.csv != nil:
		s.finishRows(b)
	default:
		s.flush(b, &s.joined)
	}
}

// lineEnd returns how many bytes of block it takes to complete a line, or 0 if none does.
func (s *Splitter) lineEnd(block []byte) int {
	if s.state.EndsInCR {
		return s.crOrLFEnd(block)
	}
	lf := s.decoder.lf
	if len(lf) == 1 {
		return bytes.IndexByte(block, lf[0]) + 1
	}
	odd := int(s.consumed % 2)
	if odd == 1 && len(block) > 0 && s.last[3] == lf[0] && block[0] == lf[1] {
		return 1
	}
	for i := odd; i+1 < len(block); i += 2 {
		if block[i] == lf[0] && block[i+1] == lf[1] {
			return i + 2
		}
	}
	return 0
}

func (s *Splitter) hold(part []byte) {
	room := s.rawLimit + framing - len(s.held)
	s.held = append(s.held, part[:min(len(part), room)]...)
	s.consumed += int64(len(part))
	n := min(len(part), len(s.last))
	copy(s.last[:], s.last[n:])
	copy(s.last[len(s.last)-n:], part[len(part)-n:])
}

// addHeld adds the unfinished line, less an LF of so many bytes.
func (s *Splitter) addHeld(b *pipeline.Batch, lf int) {
	s.add(b, s.held, s.consumed-s.start-int64(lf), s.last[:len(s.last)-lf])
	s.start = s.consumed
	s.held = emptied(s.held)
	s.last = [4]byte{}
}

// add adds the line at s.start, given its first part, its length up to the LF, and its last part.
func (s *Splitter) add(b *pipeline.Batch, first []byte, length int64, last []byte) {
	d := &s.decoder
	next := s.start + length + int64(len(d.lf))
	if s.start == 0 && !s.keepMark && bytes.HasPrefix(first, d.mark) {
		first = first[len(d.mark):]
		length -= int64(len(d.mark))
	}
	n := len(last) - len(d.cr)
	endsInCR := n >= 0 && last[n] == d.cr[0] && last[len(last)-1] == d.cr[len(d.cr)-1]
	if endsInCR && !s.keepCR && s.container == nil { // there, a CR may end a piece in the middle of a line
		length -= int64(len(d.cr))
	}
	length = max(length, 0)
	raw := first[:min(length, int64(s.rawLimit))]
	switch {
	case s.verbatim && length > 0 && length <= int64(s.limit):
		s.emitAt(b, raw, s.start)
	case s.container != nil:
		s.addEntry(b, line{place{offset: s.start}, raw, length, next})
	default:
		s.addLine(b, &s.joined, &line{place{offset: s.start}, raw, length, next})
	}
}

// line is a line without its ending, before decoding.
type line struct {
	place
	raw    []byte // all of it, or its first part if it is over the limit
	length int64
	next   int64 // the offset after it
}

// place is where a line is. Only that of a container has a stream and a time.
type place struct {
	offset int64
	stream containerlog.Stream
	time   time.Time
}

// addLine decodes a line, and passes it on to become an event or a part of one. e is the event of the lines before it.
func (s *Splitter) addLine(b *pipeline.Batch, e *multilineEvent, l *line) {
	if l.length == 0 {
		s.addEmpty(b, e, l)
		return
	}
	text := l.raw
	valid := true
	if s.decoder.transformer != nil {
		text, valid = s.decoder.decode(l.raw)
	}
	switch {
	case l.length > int64(len(l.raw)):
		s.failLine(b, e, l, text, fmt.Sprintf("has %d bytes, and only the first %d are kept here; %s", l.length, len(l.raw), raiseLimit))
	case !valid:
		s.failLine(b, e, l, text, fmt.Sprintf("is not valid %s; set the source's encoding to the one that it was written in", s.decoder.name))
	case len(text) > s.limit:
		s.failLine(b, e, l, text, fmt.Sprintf("has %d bytes as UTF-8; %s", len(text), raiseLimit))
	case s.csv != nil:
		s.addRow(b, text, l)
	case s.rule != nil:
		s.join(b, e, text, l.place)
	default:
		s.emit(b, text, l.place)
	}
}

func (s *Splitter) addEmpty(b *pipeline.Batch, e *multilineEvent, l *line) {
	switch {
	case s.csv != nil:
		s.addRow(b, nil, l)
	case s.state.EndsInCR: // there, a CRLF would look like an empty line
	case s.rule != nil:
		s.joinEmpty(b, e)
	case s.keepEmpty:
		s.emit(b, []byte{}, l.place)
	}
}

// failLine adds a line as a failed event. text is as much of it as could be decoded.
func (s *Splitter) failLine(b *pipeline.Batch, e *multilineEvent, l *line, text []byte, fault string) {
	last := false
	if s.csv != nil {
		s.abandonRecord(b)
	} else if s.rule != nil && len(text) > 0 {
		_, last = s.endBefore(b, e, text)
	}
	reason := fmt.Sprintf("the line at offset %d %s", l.offset, fault)
	if l.length > int64(len(l.raw)) {
		s.overflowAt(b, e, l.next)
		s.failCut(s.emit(b, l.raw, l.place), reason)
	} else {
		s.emit(b, l.raw, l.place).Fail(reason)
	}
	if last {
		s.flush(b, e)
	}
}

const raiseLimit = "raise the source's max_event_size to accept such lines"

func (s *Splitter) emit(b *pipeline.Batch, body []byte, at place) pipeline.Event {
	e := s.emitAt(b, body, at.offset)
	if at.stream != containerlog.None {
		e.SetHeader("stream", []byte(at.stream.String()))
		format.SetEventTime(e, at.time)
	}
	return e
}

func (s *Splitter) emitAt(b *pipeline.Batch, body []byte, offset int64) pipeline.Event {
	e := b.Add(body)
	if s.Added != nil {
		s.Added(e, offset)
	}
	return e
}

func (s *Splitter) failCut(e pipeline.Event, reason string) {
	e.FailCut(reason)
	s.state.Cut = true
}

// emptied returns a buffer for reuse, unless one long line has made it large.
func emptied(buffer []byte) []byte {
	if cap(buffer) > keptBuffer {
		return nil
	}
	return buffer[:0]
}
