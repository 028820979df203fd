package lines

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/containerlog"
)

// entryFraming is the most bytes that a runtime adds to a piece of a line. Docker's 16 KiB can take six times that in
// JSON.
const entryFraming = 128 << 10

// streamCount counts stdout, stderr, and the lines that belong to neither.
const streamCount = 3

// containerLog puts together what a program wrote from the entries of its runtime's log.
//
// The streams interleave, and each event is sent as soon as it is complete. So one offset cannot say what has been
// sent. The position is the first entry that has not, and the cursor has that offset for each stream. After a restart,
// reading goes back to the position, and passes over the entries that the cursor says were sent.
type containerLog struct {
	parser  containerlog.Parser
	streams [streamCount]containerStream // by [containerlog.Stream]; the first has the lines that are not entries
}

type containerStream struct {
	sent    int64 // its entries before this offset were sent before the last reset
	partial line  // the pieces of its unfinished line, if the length is not 0
	joined  multilineEvent

	// read is the offset after its latest entry. That had the value seen at the time seenAt, and not earlier.
	read, seen int64
	seenAt     time.Time
}

// unsent returns the offset of the stream's first entry that has yet to go into an event. next is that of the next
// entry of any stream.
func (c *containerStream) unsent(next int64) int64 {
	switch {
	case c.joined.open():
		return c.joined.place.offset
	case c.partial.length > 0:
		return c.partial.offset
	}
	return max(c.sent, next)
}

// addEntry adds a line of the log. One that is not an entry counts as a whole line of no stream.
func (s *Splitter) addEntry(b *pipeline.Batch, l line) {
	entry, ok := s.container.parser.Parse(l.raw)
	c := &s.container.streams[entry.Stream]
	if l.offset < c.sent {
		return
	}
	c.read = max(c.read, l.next)
	if ok {
		l.length -= int64(len(l.raw) - len(entry.Text))
		l.raw = entry.Text
		l.stream = entry.Stream
		l.time = entry.Time
	}
	if !entry.Partial && c.partial.length == 0 {
		s.addWritten(b, c, l)
		return
	}
	p := &c.partial
	if p.length == 0 {
		p.place = l.place
	}
	room := s.limit + framing - len(p.raw)
	p.raw = append(p.raw, l.raw[:min(len(l.raw), room)]...)
	p.length += l.length
	p.next = l.next
	if !entry.Partial {
		s.endPartial(b, c)
	}
}

// endPartial adds the unfinished line of a stream, if there is one, as it is.
func (s *Splitter) endPartial(b *pipeline.Batch, c *containerStream) {
	if c.partial.length > 0 {
		s.addWritten(b, c, c.partial)
		c.partial = line{raw: emptied(c.partial.raw)}
	}
}

// addWritten adds a whole line of the program's.
func (s *Splitter) addWritten(b *pipeline.Batch, c *containerStream, l line) {
	if !s.keepCR && l.length == int64(len(l.raw)) {
		l.raw = bytes.TrimSuffix(l.raw, []byte("\r"))
		l.length = int64(len(l.raw))
	}
	l.raw = l.raw[:min(len(l.raw), s.limit)]
	s.addLine(b, &c.joined, &l)
}

// expireStreams is [Splitter.Expire] for each stream by itself, since one may be quiet while the other is busy.
func (s *Splitter) expireStreams(b *pipeline.Batch, now time.Time, quiet time.Duration) {
	for _, c := range s.container.oldestFirst(s.start) {
		if c.seen != c.read || c.seenAt.IsZero() {
			c.seen = c.read
			c.seenAt = now
		}
		streamQuiet := max(quiet, now.Sub(c.seenAt))
		if streamQuiet >= unfinishedTimeout {
			s.endPartial(b, c)
		}
		if s.rule != nil && streamQuiet >= s.rule.Timeout {
			s.flush(b, &c.joined)
		}
	}
}

func (s *Splitter) finishStreams(b *pipeline.Batch) {
	for _, c := range s.container.oldestFirst(s.start) {
		s.endPartial(b, c)
		s.flush(b, &c.joined)
	}
}

// oldestFirst returns the streams in the order in which their unsent entries begin.
func (l *containerLog) oldestFirst(next int64) []*containerStream {
	streams := []*containerStream{&l.streams[0], &l.streams[1], &l.streams[2]}
	slices.SortFunc(streams, func(a, b *containerStream) int { return cmp.Compare(a.unsent(next), b.unsent(next)) })
	return streams
}

// offset returns that of the first entry that has yet to go into an event, or next if all before it have.
func (l *containerLog) offset(next int64) int64 {
	first := next
	for i := range l.streams {
		first = min(first, l.streams[i].unsent(next))
	}
	return max(first, 0) // a carried line comes before the file
}

func (l *containerLog) held() int {
	n := l.parser.Held()
	for i := range l.streams {
		n += cap(l.streams[i].partial.raw) + cap(l.streams[i].joined.body)
	}
	return n
}

// reset drops what is unfinished, and remembers what was sent.
func (l *containerLog) reset(next int64, carry Carry) {
	l.parser = containerlog.Parser{}
	for i := range l.streams {
		c := &l.streams[i]
		c.sent = c.unsent(next)
		c.partial = line{}
		c.joined = multilineEvent{overflow: c.joined.overflow}
	}
	l.resumeLines(carry)
}

// A cursor is its version, each stream's first unsent offset, and a bit for each stream, which is 0 inside an event
// over the limit. A later cursor must sort after an earlier one. So the offsets are big-endian and raised by
// cursorBias, and the bits are that way round: such an event can end with no offset moving.
const (
	cursorVersion = 1
	cursorSize    = 1 + streamCount*8 + 1
	cursorBias    = streamCount // above the offset of any carried line, negated
)

// Cursor returns what must be saved together with [Splitter.Offset], or nil if that says it all.
func (s *Splitter) Cursor() []byte {
	if s.container == nil {
		return nil
	}
	cursor := append(make([]byte, 0, cursorSize), cursorVersion)
	var overflows byte
	for i := range s.container.streams {
		c := &s.container.streams[i]
		cursor = binary.BigEndian.AppendUint64(cursor, uint64(c.unsent(s.start)+cursorBias))
		if c.joined.overflow {
			overflows |= 1 << i
		}
	}
	return append(cursor, ^overflows)
}

// restore ignores a cursor that it cannot read, which can repeat events and never skips any.
func (l *containerLog) restore(offset int64, cursor []byte, carry Carry) {
	defer l.resumeLines(carry)
	if offset == 0 {
		l.rewindTo(carry)
	}
	if len(cursor) != cursorSize || cursor[0] != cursorVersion {
		return
	}
	for i := range l.streams {
		l.streams[i].sent = int64(binary.BigEndian.Uint64(cursor[1+8*i:])) - cursorBias
		l.streams[i].joined.overflow = cursor[cursorSize-1]&(1<<i) == 0
	}
}

// SharePath gives the events that are added to b the headers that the format takes from their file's path.
func (t Text) SharePath(b *pipeline.Batch, path string) {
	if t.Format != formatContainer {
		return
	}
	share := func(header, value string) {
		if value != "" {
			b.Share(header, []byte(value))
		}
	}
	names := containerlog.NamesIn(path)
	share("namespace", names.Namespace)
	share("pod", names.Pod)
	share("container", names.Container)
}
