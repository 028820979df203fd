package taildir

import (
	"context"
	"errors"
	"io"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// survey is what one pass over a compressed file has found out about its content.
type survey struct {
	stamp      // of the file
	length     int64
	head, tail mark
	holds      map[mark]bool // for the marks that were asked about
	err        error         // why the content is not whole
}

// takeSurvey decompresses f and looks for marks in it, while the watcher runs. It returns nil if it must be tried
// again, or if f was retired meanwhile.
func (t *tailer) takeSurvey(ctx context.Context, f *file, marks []mark) (*survey, error) {
	at := f.status.stamp
	content := inputfile.Decompress(ctx, f.location(), f.handle, at.size)
	var s *survey
	t.unlocked(func() { s = surveyContent(content, marks, t.buffer) })
	if isPassing(ctx, s.err) {
		return nil, s.err
	}
	if f.retired {
		return nil, nil
	}
	s.stamp = at
	f.survey = s
	return s, nil
}

// surveyContent needs a buffer of more than markSize bytes.
func surveyContent(content io.Reader, marks []mark, buffer []byte) *survey {
	s := &survey{holds: map[mark]bool{}}
	kept := 0 // the end of the previous window starts the next, so that each mark lies whole in one of them
	for s.err == nil {
		var n int
		n, s.err = content.Read(buffer[kept:])
		window := buffer[:kept+n]
		start := s.length - int64(kept)
		s.length += int64(n)
		for _, m := range marks {
			if m.End <= m.Start {
				s.holds[m] = true
			} else if m.Start >= start && m.End <= s.length {
				s.holds[m] = newMark(window[m.Start-start:m.End-start], m.Start) == m
			}
		}
		if start == 0 {
			s.head = newMark(window[:min(len(window), markSize)], 0)
		}
		kept = copy(buffer, window[max(len(window)-markSize, 0):])
	}
	s.tail = newMark(buffer[:kept], s.length-int64(kept))
	if errors.Is(s.err, io.EOF) {
		s.err = nil
	}
	return s
}
