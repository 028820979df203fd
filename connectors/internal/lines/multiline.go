package lines

import (
	"fmt"
	"regexp"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// Multiline says which lines belong to the event before them, as those of a stack trace do.
type Multiline struct {
	// Start matches the first line of each event. Continuation matches all other lines. One of them is set.
	Start        *regexp.Regexp `toml:"start"`
	Continuation *regexp.Regexp `toml:"continuation"`
	// Timeout is how long the stream must be quiet before its last event counts as complete.
	Timeout time.Duration `toml:"timeout" default:"1s" min:"1ms"`
}

func (m *Multiline) check() error {
	if m != nil && (m.Start == nil) == (m.Continuation == nil) {
		return pipeline.KeyErrorf("multiline", "give either start, a regex for the first line of an event, "+
			"or continuation, a regex for its other lines")
	}
	return nil
}

func (m *Multiline) continues(line []byte) bool {
	if m.Start != nil {
		return !m.Start.Match(line)
	}
	return m.Continuation.Match(line)
}

// multilineEvent is the event that lines are being joined to.
type multilineEvent struct {
	rule     *Multiline
	body     []byte
	offset   int64
	overflow bool // it has outgrown the limit, so body is one of its parts
}

// Joining reports whether an event waits for more lines.
func (s *Splitter) Joining() bool { return len(s.joined.body) > 0 }

// Flush adds the event that waits for more lines, if there is one, to b. An unfinished line goes on waiting.
func (s *Splitter) Flush(b *pipeline.Batch) {
	t := &s.joined
	if s.Joining() {
		e := s.emit(b, t.body, t.offset)
		if t.overflow {
			s.failCut(e, fmt.Sprintf("the lines from offset %d are part of a multi-line event of more than %d bytes; "+
				"correct the source's multiline pattern, or raise its max_event_size", t.offset, s.limit))
		}
	}
	t.body = emptied(t.body)
	t.overflow = false
}

// join appends the line at s.start. An event that outgrows the limit fails in parts, so that all its lines are kept.
func (s *Splitter) join(b *pipeline.Batch, line []byte) {
	t := &s.joined
	if s.Joining() && len(t.body)+1+len(line) > s.limit {
		s.overflowAt(b, s.start)
	}
	if s.Joining() {
		t.body = append(t.body, '\n')
	} else {
		t.offset = s.start
	}
	t.body = append(t.body, line...)
}

// overflowAt fails the lines that have been joined so far. Those that continue them, from next on, will fail too.
func (s *Splitter) overflowAt(b *pipeline.Batch, next int64) {
	t := &s.joined
	if t.rule == nil {
		return
	}
	if !t.overflow {
		s.state.FirstPart = s.Offset()
	}
	s.state.LastPart = next
	t.overflow = true
	s.Flush(b)
	t.overflow = true
}
