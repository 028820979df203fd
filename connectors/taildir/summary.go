package taildir

import (
	"context"
	"errors"
	"io"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// summary is what one pass over a compressed file has found out about its content.
type summary struct {
	stamp      // of the file
	length     int64
	head, tail fingerprint
	contains   map[fingerprint]bool // for the fingerprints that were asked about
	err        error                // why the content is not whole
}

// summarize decompresses f and checks the given fingerprints against its content. The watcher may run meanwhile. It
// returns nil if it must be tried again, or if f was retired meanwhile.
func (t *tailer) summarize(ctx context.Context, f *file, fingerprints []fingerprint) (*summary, error) {
	at := f.status.stamp
	content := inputfile.Decompress(ctx, f.location(), f.handle, at.size)
	var s *summary
	t.unlocked(func() { s = summarizeContent(content, fingerprints, t.buffer) })
	if isTransient(ctx, s.err) {
		return nil, s.err
	}
	if f.retired {
		return nil, nil
	}
	s.stamp = at
	f.summary = s
	return s, nil
}

// summarizeContent needs a buffer of more than fingerprintSize bytes.
func summarizeContent(content io.Reader, fingerprints []fingerprint, buffer []byte) *summary {
	s := &summary{contains: map[fingerprint]bool{}}
	kept := 0 // the end of the previous window starts the next, so that each fingerprint lies whole in one of them
	for s.err == nil {
		var n int
		n, s.err = content.Read(buffer[kept:])
		window := buffer[:kept+n]
		start := s.length - int64(kept)
		s.length += int64(n)
		for _, m := range fingerprints {
			if m.End <= m.Start {
				s.contains[m] = true
			} else if m.Start >= start && m.End <= s.length {
				s.contains[m] = newFingerprint(window[m.Start-start:m.End-start], m.Start) == m
			}
		}
		if start == 0 {
			s.head = newFingerprint(window[:min(len(window), fingerprintSize)], 0)
		}
		kept = copy(buffer, window[max(len(window)-fingerprintSize, 0):])
	}
	s.tail = newFingerprint(buffer[:kept], s.length-int64(kept))
	if errors.Is(s.err, io.EOF) {
		s.err = nil
	}
	return s
}
