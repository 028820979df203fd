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

// The original of a compressed file is the plain generation that it was made from. It is identified by content. Because
// many logs start with the same banner, names and times are also used, but only to rule candidates out.

// logName returns how the names of all of a log's generations start: "app" for "app-1.log.gz".
func logName(path string) string {
	base := filepath.Base(path)
	if i := strings.IndexAny(base[1:], ".-_"); i >= 0 {
		return base[:i+1]
	}
	return base
}

// mayBeOriginalOf reports whether f could be the original of compressed, judging by their names alone.
func (f *file) mayBeOriginalOf(compressed *file) bool {
	return !f.retired && !f.compressed() && f != compressed && !inputfile.HasCompressedName(f.location()) &&
		logName(string(f.id.Home)) == logName(compressed.location())
}

// reachable reports whether f is open, or has a name by which to open it.
func (f *file) reachable() bool { return f.handle != nil || f.missingSince.IsZero() }

// contains reports whether the reachable file f has the fingerprinted bytes now.
func (f *file) contains(m fingerprint) bool {
	if f.handle == nil {
		return m.foundIn(f.location())
	}
	matches, _ := m.matches(f.handle)
	return matches
}

// possibleOriginals returns the generations that start as the content of the compressed file f does.
func (t *tailer) possibleOriginals(ctx context.Context, f *file) (originals []*file, err error) {
	head, err := io.ReadAll(io.LimitReader(inputfile.Decompress(ctx, f.location(), f.handle, f.status.size), fingerprintSize))
	if len(head) == 0 {
		return nil, err
	}
	for _, other := range t.files {
		if !other.mayBeOriginalOf(f) {
			continue
		}
		if other.id.Head.End == 0 && other.reachable() && t.open(other) == nil {
			other.refresh()
			other.fingerprintHead()
		}
		startsAlike, _ := other.id.Head.matches(bytes.NewReader(head))
		if int64(len(head)) < other.id.Head.End && other.reachable() {
			startsAlike = other.contains(newFingerprint(head, 0))
		}
		if startsAlike && other.length() > 0 {
			originals = append(originals, other)
		}
	}
	return originals, err
}

// chooseOriginal returns the generation that the compressed file f is a copy of, or nil.
func (t *tailer) chooseOriginal(f *file, s *summary, candidates []*file) *file {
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
func isOriginal(f, compressed *file, s *summary) bool {
	if f.reachable() {
		if f.contains(s.head) && f.contains(s.tail) {
			return true
		}
		if f.contains(f.id.Head) && f.contains(f.id.Tail) {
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
		return s.contains[f.id.Tail] && notBefore(s.modified, max(f.id.Modified, f.id.Unchanged))
	}
	return s.contains[f.id.Tail] && notBefore(s.modified, f.id.Modified-int64(copyTime))
}

// copyTime is how long a file may still be written to after rotation has begun to copy or compress it.
const copyTime = time.Minute

// notBefore reports whether a compressed file's modification time is at or after other. It allows for tools that round
// the time down to the second.
func notBefore(modified, other int64) bool {
	if modified%int64(time.Second) == 0 {
		modified += int64(time.Second) - 1
	}
	return modified >= other
}

// seemsRedundant reports whether an unreadable compressed file seems, by its name or time, to be the copy of a
// generation that is still readable or has been read completely.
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

// moveInto makes reading of f continue in its compressed copy, which stops being a generation of its own.
func (t *tailer) moveInto(f, compressed *file) {
	t.beginMove(f)
	t.close(f)
	t.retire(compressed)
	t.countGap(f, f.length()-max(compressed.summary.length, f.splitter.Offset()), "holds more than its compressed copy")
	f.accept(compressed.summary)
	f.rotated = false
	f.truncated = false
	f.timeout = 0
	f.caughtUp = unread
	t.bind(f, compressed.location(), compressed.status)
	t.justMoved = f
}

// isSpareCopy reports whether f is unread and another generation has the same content. Copy-and-truncate rotation
// briefly leaves two such files.
func (t *tailer) isSpareCopy(f *file) bool {
	lag := clockLag
	// The fingerprint decides, so the times may be further apart. A compressed copy may have the log's time, not f's.
	if f.id.Head.End > 0 {
		lag = copyTime
	}
	return !f.started() && f.length() > 0 && slices.ContainsFunc(t.files, func(other *file) bool {
		startsAlike := f.id.Head.End == 0 || other.id.Head == f.id.Head
		return other != f && !other.retired && startsAlike && other.length() == f.length() &&
			logName(string(f.id.Home)) == logName(other.location()) &&
			notBefore(other.status.modified, f.id.Modified-int64(lag))
	})
}

// awaitsArchive reports whether f, which has lost its name, may yet turn out to have a compressed copy.
func (t *tailer) awaitsArchive(f *file) bool {
	return time.Since(f.missingSince) < forgetAfter && slices.ContainsFunc(t.files, func(other *file) bool {
		undecided := other.copyOf == nil || other.copyOf == f && !f.reachable()
		compressed := other.compressed() || !other.started() && inputfile.HasCompressedName(other.location())
		return compressed && undecided && !other.retired && !other.id.Archive.Examined && f.mayBeOriginalOf(other)
	})
}

// retireOrMove retires a generation that has been read to its end. If it has a compressed copy, it moves into that
// instead, so that the copy is not mistaken for a new file.
func (t *tailer) retireOrMove(f *file) {
	var longest *file
	for _, other := range t.files {
		if other.copyOf != f || other.retired || other == t.reading {
			continue
		}
		if longest == nil || other.summary.length > longest.summary.length {
			longest = other
		}
	}
	if longest == nil {
		t.retire(f)
		return
	}
	t.moveInto(f, longest)
}
