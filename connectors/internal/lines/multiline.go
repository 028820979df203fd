package lines

import (
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
)

// maxDoubtful is the most lines that may wait to learn whether they belong to an event.
const maxDoubtful = 200

// multilineEvent is the event that lines are being joined to.
type multilineEvent struct {
	body     []byte
	place    place // of its first line
	overflow bool  // it has outgrown the limit, so body is one of its parts
	empty    int   // the empty lines since its last line
	trace    trace
	doubtful []doubtfulLine // its last lines, which are events of their own unless a later line continues it
}

type doubtfulLine struct {
	place      place
	before     int // the length of the body without this line
	start, end int // in the body
}

func (e *multilineEvent) open() bool { return len(e.body) > 0 }

// join adds a line to e, or sends e and starts the next event with the line. An event that outgrows the limit fails in
// parts, so that all its lines are kept.
func (s *Splitter) join(b *pipeline.Batch, e *multilineEvent, text []byte, at place) {
	role, last := s.endBefore(b, e, text)
	if e.open() && len(e.body)+e.empty+1+len(text) > s.limit {
		if role == mayContinue {
			s.flush(b, e)
		} else {
			s.overflowAt(b, e, at.offset)
		}
	}
	before := len(e.body)
	if e.open() {
		for range e.empty + 1 {
			e.body = append(e.body, '\n')
		}
	} else {
		e.place = at
	}
	e.empty = 0
	if role == mayContinue && before > 0 {
		e.doubtful = append(e.doubtful, doubtfulLine{at, before, len(e.body), len(e.body) + len(text)})
	}
	e.body = append(e.body, text...)
	if last || len(e.doubtful) > maxDoubtful {
		s.flush(b, e)
	}
}

// endBefore sends e if a line does not belong to it, and returns what [Multiline.roleOf] does.
func (s *Splitter) endBefore(b *pipeline.Batch, e *multilineEvent, text []byte) (_ role, last bool) {
	role, last := s.rule.roleOf(text, e)
	if role == continues || role == startsAfterAll {
		e.doubtful = e.doubtful[:0]
	}
	if role == starts || role == startsAfterAll {
		begun := e.trace
		s.flush(b, e)
		e.trace = begun
	}
	return role, last
}

// joinEmpty deals with an empty line, which is never an event's first or last.
func (s *Splitter) joinEmpty(b *pipeline.Batch, e *multilineEvent) {
	if s.rule.End.matches(nil) {
		s.flush(b, e)
	} else if s.rule.keepsEmptyLines() {
		e.empty++
	}
}

// flush adds e to b, if it has any lines, and makes it ready for the next event.
func (s *Splitter) flush(b *pipeline.Batch, e *multilineEvent) {
	body := e.body
	if len(e.doubtful) > 0 {
		body = body[:e.doubtful[0].before]
	}
	if e.open() {
		event := s.emit(b, body, e.place)
		if e.overflow {
			s.failCut(event, fmt.Sprintf("the lines from offset %d are part of a multi-line event of more than %d bytes; "+
				"correct the source's multiline pattern, or raise its max_event_size", e.place.offset, s.limit))
		}
	}
	for _, line := range e.doubtful {
		s.emit(b, e.body[line.start:line.end], line.place)
	}
	*e = multilineEvent{body: emptied(e.body), doubtful: e.doubtful[:0]}
}

// overflowAt fails the lines that have been joined so far. Those that continue them, from next on, will fail too.
func (s *Splitter) overflowAt(b *pipeline.Batch, e *multilineEvent, next int64) {
	if s.rule == nil {
		return
	}
	if s.container == nil { // whose cursor says this for each stream
		if !e.overflow {
			s.state.FirstPart = s.Offset()
		}
		s.state.LastPart = next
	}
	unfinished := e.trace
	e.overflow = true
	s.flush(b, e)
	e.overflow = true
	e.trace = unfinished
}
