package lines

import (
	"bytes"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// crWindow is how far into a stream its first CR may be, for that to count as a line's end.
const crWindow = 64 << 10

// startsWithCRLine reports whether the stream's first line ends in CR alone. What is held has no LF.
// lfEnd is where the first LF of block ends, or 0. A CSV file whose records end in CR has LF inside its values.
func (s *Splitter) startsWithCRLine(block []byte, lfEnd int) bool {
	if !s.detectCR || s.state.EndsInCR || s.consumed != int64(len(s.held)) || s.consumed > crWindow {
		return false
	}
	if lfEnd > 0 {
		block = block[:max(lfEnd-len(s.decoder.lf), 0)]
	}
	cr := s.decoder.cr
	seen := slices.Concat(s.held, block[:min(len(block), crWindow)])
	for i := 0; i+2*len(cr) <= len(seen); i += len(cr) { // an LF may yet follow the last character
		if bytes.HasPrefix(seen[i:], cr) {
			return true
		}
	}
	return false
}

// switchToCR makes CR end lines, and splits what is held again.
func (s *Splitter) switchToCR(b *pipeline.Batch) {
	held := s.held
	s.state.EndsInCR = true
	s.Reset(0)
	s.Split(b, held, unlimited)
}

// crOrLFEnd returns how many bytes of block it takes to complete a CR or an LF, or 0 if none does.
func (s *Splitter) crOrLFEnd(block []byte) int {
	cr := s.decoder.cr
	lf := s.decoder.lf
	endsLine := func(unit []byte) bool { return bytes.Equal(unit, cr) || bytes.Equal(unit, lf) }
	odd := int(s.consumed % int64(len(lf)))
	if odd == 1 && len(block) > 0 && endsLine([]byte{s.last[3], block[0]}) {
		return 1
	}
	for end := odd + len(lf); end <= len(block); end += len(lf) {
		if endsLine(block[end-len(lf) : end]) {
			return end
		}
	}
	return 0
}
