// Package lines turns a stream of bytes into events, one for each line or for each run of joined lines.
//
// A line ends with LF or CRLF, or in some streams with CR (cr.go). A byte order mark at the start of the stream
// is removed, and empty lines are skipped, unless [Text.Keep] says otherwise.
// A line over the size limit becomes a failed event that holds its first part, and one that does not decode becomes
// a failed event that holds its bytes. Offsets count the bytes of the stream, before decoding.
package lines

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// framing is the most bytes that a mark and a line ending take.
	framing = 6
	// keptBuffer is the most memory that a splitter keeps in a buffer between lines.
	keptBuffer = 16 << 10
)

// Config holds the keys of every source that reads lines. Embed it, or [Text].
type Config struct {
	MaxEventSize pipeline.Bytes `toml:"max_event_size" default:"1MiB" min:"1B" max:"128MiB"`
}

// NewSplitter returns a splitter for a stream whose next byte is at offset, the start of a line.
func (c Config) NewSplitter(offset int64) *Splitter { return Text{Config: c}.NewSplitter(offset) }

// Text adds decoding and joining to [Config]. A source that joins lines must call [Splitter.Flush] in time.
type Text struct {
	Config
	// Keep names what is not to be removed or skipped.
	Keep      []string   `toml:"keep" enum:"empty_lines,cr,bom"`
	Encoding  Encoding   `toml:"encoding"`
	Multiline *Multiline `toml:"multiline"`
}

// Check implements [pipeline.Checker].
func (t Text) Check(pipeline.Env) error { return t.Multiline.check() }

// NewSplitter returns a splitter for a stream whose next byte is at offset, the start of an event.
func (t Text) NewSplitter(offset int64) *Splitter {
	return &Splitter{
		limit: int(t.MaxEventSize), start: offset, consumed: offset,
		decoder: t.Encoding.newDecoder(), joined: multilineEvent{rule: t.Multiline},
		keepEmpty: slices.Contains(t.Keep, "empty_lines") && t.Multiline == nil,
		keepCR:    slices.Contains(t.Keep, "cr"), keepMark: slices.Contains(t.Keep, "bom"),
	}
}

// Splitter splits one stream, which it is given in blocks of any size. It holds no more than about one line and
// one event.
type Splitter struct {
	// Added, if set, is called with each new event and the offset of its first line in the stream.
	Added func(e pipeline.Event, offset int64)

	limit    int
	start    int64 // of the unfinished line
	consumed int64
	held     []byte  // the first part of the unfinished line
	last     [4]byte // its last bytes so far, which held may lack
	decoder  decoder
	joined   multilineEvent
	state    State

	keepEmpty, keepCR, keepMark bool
	detectCR                    bool
}

// Offset returns where the first byte is that has yet to go into an event: the place to resume from.
func (s *Splitter) Offset() int64 {
	if s.Joining() {
		return s.joined.offset
	}
	return s.start
}

// Consumed returns the offset of the next block.
func (s *Splitter) Consumed() int64 { return s.consumed }

// InLine reports whether a line has begun and has yet to end.
func (s *Splitter) InLine() bool { return s.consumed > s.start }

// Reset drops all that is unfinished. The next block is at offset.
func (s *Splitter) Reset(offset int64) {
	s.start = offset
	s.consumed = offset
	s.held = nil
	s.last = [4]byte{}
	s.decoder.text = nil
	s.joined = multilineEvent{rule: s.joined.rule, overflow: s.state.FirstPart < offset && offset <= s.state.LastPart}
}

// Split adds the events that end in block to b, and stops after a line that brings b to size.
// It returns the part of block that it has not consumed, and keeps no reference to it.
func (s *Splitter) Split(b *pipeline.Batch, block []byte, size pipeline.Size) (rest []byte) {
	for {
		n := s.lineEnd(block)
		if n == 0 && s.startsWithCRLine(block) {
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
	s.Flush(b)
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

// rawLimit is the length in the stream past which a line is too long to be worth decoding.
func (s *Splitter) rawLimit() int { return s.limit * len(s.decoder.lf) }

func (s *Splitter) hold(part []byte) {
	room := s.rawLimit() + framing - len(s.held)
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
	if n := len(last) - len(d.cr); n >= 0 && !s.keepCR && last[n] == d.cr[0] && last[len(last)-1] == d.cr[len(d.cr)-1] {
		length -= int64(len(d.cr))
	}
	if length <= 0 {
		if s.keepEmpty && !s.state.EndsInCR { // there, a CRLF would look like an empty line
			s.emit(b, []byte{}, s.start)
		}
		return
	}
	raw := first[:min(length, int64(s.rawLimit()))]
	text := raw
	valid := true
	if d.transformer != nil {
		text, valid = d.decode(raw)
	}

	var fault string
	cut := length > int64(len(raw))
	switch {
	case cut:
		fault = fmt.Sprintf("has %d bytes, and only the first %d are kept here; %s", length, len(raw), raiseLimit)
	case !valid:
		fault = fmt.Sprintf("is not valid %s; set the source's encoding to the one that it was written in", d.name)
	case len(text) > s.limit:
		fault = fmt.Sprintf("has %d bytes as UTF-8; %s", len(text), raiseLimit)
	}
	if s.joined.rule != nil && !s.joined.rule.continues(text) {
		s.Flush(b)
	}
	switch {
	case cut:
		s.overflowAt(b, next)
		s.failCut(s.emit(b, raw, s.start), fmt.Sprintf("the line at offset %d %s", s.start, fault))
	case fault != "":
		s.emit(b, raw, s.start).Fail(fmt.Sprintf("the line at offset %d %s", s.start, fault))
	case s.joined.rule != nil:
		s.join(b, text)
	default:
		s.emit(b, text, s.start)
	}
}

const raiseLimit = "raise the source's max_event_size to accept such lines"

func (s *Splitter) emit(b *pipeline.Batch, body []byte, offset int64) pipeline.Event {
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
