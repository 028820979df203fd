package taildir

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// The original of a compressed file is the plain generation that it was made from. Content tells which that is.
// Names and times only rule some out, since many logs start with the same banner.

// family returns how the names of all of a log's generations start: "app" for "app-1.log.gz".
func family(path string) string {
	base := filepath.Base(path)
	if i := strings.IndexAny(base[1:], ".-_"); i >= 0 {
		return base[:i+1]
	}
	return base
}

// mayBeOriginalOf judges by names alone.
func (f *file) mayBeOriginalOf(compressed *file) bool {
	return !f.retired && !f.compressed() && f != compressed && !inputfile.HasCompressedName(f.location()) &&
		family(string(f.id.Home)) == family(compressed.location())
}

// reachable reports whether f is open, or has a name by which to open it.
func (f *file) reachable() bool { return f.handle != nil || f.missing.IsZero() }

// holds reports whether the reachable file f has the marked bytes now.
func (f *file) holds(m mark) bool {
	if f.handle == nil {
		return m.foundIn(f.location())
	}
	fits, _ := m.fits(f.handle)
	return fits
}

// possibleOriginals returns the generations that start as the content of the compressed file f does.
func (t *tailer) possibleOriginals(ctx context.Context, f *file) (originals []*file, err error) {
	head, err := io.ReadAll(io.LimitReader(inputfile.Decompress(ctx, f.location(), f.handle, f.status.size), markSize))
	if len(head) == 0 {
		return nil, err
	}
	for _, other := range t.files {
		if !other.mayBeOriginalOf(f) {
			continue
		}
		if other.id.Head.End == 0 && other.reachable() && t.open(other) == nil {
			other.refresh()
			other.noteHead()
		}
		startsAlike, _ := other.id.Head.fits(bytes.NewReader(head))
		if int64(len(head)) < other.id.Head.End && other.reachable() {
			startsAlike = other.holds(newMark(head, 0))
		}
		if startsAlike && other.length() > 0 {
			originals = append(originals, other)
		}
	}
	return originals, err
}

// chooseOriginal returns the generation that the compressed file f is a copy of, or nil.
func (t *tailer) chooseOriginal(f *file, s *survey, candidates []*file) *file {
	var best *file
	for _, c := range candidates {
		if c.retired {
			continue
		}
		if c.reachable() {
			_ = t.open(c) // finds out if it has gone, and keeps it from going during the comparison
		}
		if isOriginal(c, f, s) && (best == nil || c.betterOriginalThan(best)) {
			best = c
		}
	}
	return best
}

func (f *file) betterOriginalThan(other *file) bool {
	if f.id.Tail.End != other.id.Tail.End {
		return f.id.Tail.End > other.id.Tail.End
	}
	if f.id.Head.End != other.id.Head.End {
		return f.id.Head.End > other.id.Head.End
	}
	return other.reachable() && !f.reachable()
}

// isOriginal reports whether f is the generation that compressed, which s describes, was made from.
func isOriginal(f, compressed *file, s *survey) bool {
	if f.reachable() {
		if f.holds(s.head) && f.holds(s.tail) {
			return true
		}
		if f.holds(f.id.Head) && f.holds(f.id.Tail) {
			return false
		}
		// It was truncated, which its next turn will find.
	}
	switch {
	case compressed.copyOf == f:
		return true
	case f.id.Head.End == 0 && s.length != f.length(): // it was never opened
		return s.length > f.length() && notBefore(s.modified, f.id.Modified)
	case s.length < f.id.Tail.End: // it was written to, and read, after the copy was made
		return s.modified <= f.id.Modified && notBefore(s.modified, f.id.Modified-int64(copyTime))
	case s.length > f.length():
		return s.holds[f.id.Tail] && notBefore(s.modified, max(f.id.Modified, f.id.Unchanged))
	}
	return s.holds[f.id.Tail] && notBefore(s.modified, f.id.Modified-int64(copyTime))
}

// copyTime is how long a file may still be written to after rotation has begun to copy or compress it.
const copyTime = time.Minute

// notBefore compares a compressed file's time of change, which some tools round down to the second, with another.
func notBefore(modified, other int64) bool {
	if modified%int64(time.Second) == 0 {
		modified += int64(time.Second) - 1
	}
	return modified >= other
}

// seemsRedundant reports whether a compressed file that cannot be read has the name or the time of a generation
// that loses nothing without it.
func (t *tailer) seemsRedundant(f *file) bool {
	return slices.ContainsFunc(t.files, func(other *file) bool {
		if !other.mayBeOriginalOf(f) {
			return false
		}
		if other.reachable() && other.location() == uncompressedName(f.location()) {
			return true
		}
		modified := max(other.id.Modified, other.status.modified)
		sameTime := f.status.modified <= modified && notBefore(f.status.modified, modified)
		return sameTime && (other.reachable() || other.splitter.Offset() >= other.length())
	})
}

func uncompressedName(path string) string {
	if inputfile.HasCompressedName(path) {
		return strings.TrimSuffix(path, filepath.Ext(path))
	}
	return path
}

// moveInto lets a generation go on in its compressed copy, which stops being a generation of its own.
func (t *tailer) moveInto(f, compressed *file) {
	t.beginMove(f)
	t.close(f)
	t.retire(compressed)
	t.countGap(f, f.length()-max(compressed.survey.length, f.splitter.Offset()), "holds more than its compressed copy")
	f.accept(compressed.survey)
	f.rotated = false
	f.truncated = false
	f.joining = false
	f.caughtUp = unread
	t.place(f, compressed.location(), compressed.status)
	t.resumed = f
}

// isSpareCopy reports whether f is unread, and another generation has its content: copytruncate makes two for a moment.
func (t *tailer) isSpareCopy(f *file) bool {
	lag := clockLag
	if f.id.Head.End > 0 { // content tells, and a compressed copy may have the time of the log, not that of f
		lag = copyTime
	}
	return !f.started() && f.length() > 0 && slices.ContainsFunc(t.files, func(other *file) bool {
		startsAlike := f.id.Head.End == 0 || other.id.Head == f.id.Head
		return other != f && !other.retired && startsAlike && other.length() == f.length() &&
			family(string(f.id.Home)) == family(other.location()) &&
			notBefore(other.status.modified, f.id.Modified-int64(lag))
	})
}

// awaitsArchive reports whether f, which has lost its name, may yet turn out to have a compressed copy.
func (t *tailer) awaitsArchive(f *file) bool {
	return time.Since(f.missing) < remember && slices.ContainsFunc(t.files, func(other *file) bool {
		undecided := other.copyOf == nil || other.copyOf == f && !f.reachable()
		compressed := other.compressed() || !other.started() && inputfile.HasCompressedName(other.location())
		return compressed && undecided && !other.retired && !other.id.Archive.Examined && f.mayBeOriginalOf(other)
	})
}

// forget retires a generation that has been read to its end. If it has a compressed copy, it stays on as that,
// so that the copy is not taken for a new file.
func (t *tailer) forget(f *file) {
	var longest *file
	for _, other := range t.files {
		if other.copyOf == f && !other.retired && other != t.reading && (longest == nil || other.survey.length > longest.survey.length) {
			longest = other
		}
	}
	if longest == nil {
		t.retire(f)
		return
	}
	t.moveInto(f, longest)
}
