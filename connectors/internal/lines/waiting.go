package lines

import (
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// unfinishedTimeout is how long the rest of a container's split line, or of a quoted CSV value, is waited for.
	// It may never come: a runtime writes a program's last words as a piece if they have no newline.
	unfinishedTimeout = time.Minute
	// layoutTimeout is how long more rows are waited for, before the layout of a short CSV file is taken from those
	// that it has.
	layoutTimeout = time.Second
)

// Timeout returns how long the stream must be quiet before [Splitter.Expire] has anything to do, or 0 if it never will.
func (s *Splitter) Timeout() time.Duration {
	joining := s.joined.open()
	if s.container != nil {
		for i := range s.container.streams {
			joining = joining || s.container.streams[i].joined.open()
		}
	}
	switch {
	case joining:
		return s.rule.Timeout
	case s.inRecord():
		return unfinishedTimeout
	case s.csv != nil && s.csv.awaitsLayout():
		return layoutTimeout
	}
	return 0
}

// Expire adds to b what has waited long enough for more lines. Call it when the stream has been read to its present
// end, which has not moved for quiet. A line with no end goes on waiting.
func (s *Splitter) Expire(b *pipeline.Batch, now time.Time, quiet time.Duration) {
	switch timeout := s.Timeout(); {
	case s.container != nil:
		s.expireStreams(b, now, quiet)
	case timeout == 0 || quiet < timeout:
	case s.csv != nil:
		s.expireRows(b)
	default:
		s.flush(b, &s.joined)
	}
}

// Incomplete reports whether the stream so far ends inside a line or a record, so that more is sure to belong to it.
func (s *Splitter) Incomplete() bool { return s.InLine() || s.inRecord() }

func (s *Splitter) inRecord() bool {
	if s.container != nil {
		for i := range s.container.streams {
			if s.container.streams[i].partial.length > 0 {
				return true
			}
		}
	}
	return s.csv != nil && s.csv.scanned > 0
}
