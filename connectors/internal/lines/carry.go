package lines

import (
	"encoding/base64"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/containerlog"
)

// maxCarried is the most bytes of a line that are carried from one file into the next. They are saved with each
// position until their event is safe.
const maxCarried = 256 << 10

// Carry is the unfinished lines with which a container's log was rotated. The next file's state holds it, so that
// their events belong to that file alone. There they have negative offsets, as if they came before its first byte.
type Carry struct {
	// From and End are the key and the length of the file that the lines began in.
	From string `json:"from"`
	End  int64  `json:"end"`
	// Lines has an element for each [containerlog.Stream].
	Lines [streamCount]carriedLine `json:"lines,omitzero"`
}

type carriedLine struct {
	Text string    `json:"text,omitempty"` // in base64, since it may end inside a character
	Time time.Time `json:"time,omitzero"`
}

func carriedOffset(stream int) int64 { return -int64(stream) }

// InSplitLine reports whether a container's log so far ends between two pieces of a line.
func (s *Splitter) InSplitLine() bool { return s.container != nil && s.inRecord() && !s.InLine() }

// Unfinished returns the split lines of a file that has been read to its end, unless they are too long to carry.
// from is the file's key.
func (s *Splitter) Unfinished(from string) (_ Carry, ok bool) {
	carry := Carry{From: from, End: s.consumed}
	for i := range s.container.streams {
		partial := &s.container.streams[i].partial
		if partial.length > int64(min(maxCarried, s.limit)) {
			return Carry{}, false
		}
		if partial.length > 0 {
			carry.Lines[i] = carriedLine{base64.StdEncoding.EncodeToString(partial.raw), partial.time}
		}
	}
	return carry, true
}

// FinishCarried is [Splitter.Finish] for a file whose split lines the next file has taken over.
func (s *Splitter) FinishCarried(b *pipeline.Batch) {
	for i := range s.container.streams {
		s.container.streams[i].partial = line{}
	}
	s.Finish(b)
}

// TakeOver makes a splitter that has been given nothing yet go on with the lines of the file before it.
func (s *Splitter) TakeOver(carry Carry) {
	s.state.Carry = carry
	s.container.rewindTo(carry)
	s.container.resumeLines(carry)
}

// ForgetCarried removes the carried lines from the state. Call it once the safe position is past 0.
func (s *Splitter) ForgetCarried() { s.state.Carry.Lines = [streamCount]carriedLine{} }

// rewindTo notes that none of the carried lines has been sent.
func (l *containerLog) rewindTo(carry Carry) {
	for i, carried := range carry.Lines {
		if carried.Text != "" {
			l.streams[i].sent = carriedOffset(i)
		}
	}
}

// resumeLines makes each carried line that has not been sent the unfinished line of its stream.
func (l *containerLog) resumeLines(carry Carry) {
	for i, carried := range carry.Lines {
		if c := &l.streams[i]; c.sent < 0 {
			text, _ := base64.StdEncoding.DecodeString(carried.Text) // the state has a checksum
			c.partial = line{place{carriedOffset(i), containerlog.Stream(i), carried.Time}, text, int64(len(text)), 0}
		}
	}
}
