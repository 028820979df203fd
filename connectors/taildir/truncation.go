package taildir

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// handleTruncation handles a file that was truncated or overwritten. Its present content becomes a new generation.
// Reading of the old one continues in its copy, if rotation has left one.
func (t *tailer) handleTruncation(ctx context.Context, f *file) error {
	st, err := statOpen(f.handle)
	if err != nil {
		f.err = err
		f.retry = t.scans + 1
		return nil
	}
	t.env.Metrics.Counter("truncations").Add(1)
	t.env.Log.Info("a file was truncated; reading it from its start", "path", f.path(), "offset", f.splitter.Offset())

	f.truncated = true
	delete(t.listings, f.dir())
	duplicate, handle, found := t.findCopy(f)
	if found {
		t.byFileID[duplicate.fileID] = f // so that it is not taken for a later copy
	}
	copied := t.adoptCopies(f, !found)
	t.startSuccessor(f, st)
	f.id.Matched = 0

	if found {
		t.countGap(f, f.length()-duplicate.size, "was written to between its copying and its truncation")
		t.moveToCopy(f, duplicate, handle)
		return nil
	}
	if copied && f.id.Head.End == 0 { // it was never opened, so its copy is read from the start anyway
		t.retire(f)
		return nil
	}
	f.missingSince = time.Now()
	if t.awaitsArchive(f) {
		t.dropUnfinished(f)
		f.status.fileID = fileID{born: f.id.Born} // no file has inode 0
		f.id.Inode = 0
		f.id.Size = f.length()
		f.save()
		return nil
	}
	out := output{t: t, f: f}
	f.splitter.Finish(out.batch())
	f.retired = true // keeps the watcher away during the send
	out.send(ctx)
	if out.err != nil {
		return out.err
	}
	t.abandon(f, "was truncated")
	return nil
}

// moveToCopy makes reading of f continue in a plain copy. handle is that copy's open descriptor, or nil.
func (t *tailer) moveToCopy(f *file, duplicate entry, handle *os.File) {
	t.dropUnfinished(f)
	f.rotated = true
	f.truncated = false
	f.caughtUp = unread
	f.id.Size = duplicate.size
	t.bind(f, duplicate.path, duplicate.status)
	if handle != nil {
		f.handle = handle
		t.opened[f] = true
	}
}

// readCopiesFirst looks for copies of a file that was empty at its last turn and has changed: it may have been filled
// and truncated meanwhile. It reports whether there are any, which then go before f.
func (t *tailer) readCopiesFirst(f *file) bool {
	if f.started() || f.id.Modified == f.status.modified || !f.contains(f.id.Head) {
		return false
	}
	t.dropStaleListing(f.dir())
	if !t.adoptCopies(f, false) {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(t.files), func(other *file) bool { return other == f })
	t.files = append(others, f)
	return true
}

// findCopy returns the newest file beside f that has a name like f's and holds what was read from f. If that file is
// already followed as a new generation, it is retired, so that it is not read from its start. If it was open, its
// descriptor is returned too, because compression may have deleted the file already.
func (t *tailer) findCopy(f *file) (_ entry, _ *os.File, found bool) {
	if f.id.Head.End == 0 {
		return entry{}, nil, false
	}
	if known := t.findOpenCopy(f); known != nil {
		handle := known.handle
		known.handle = nil
		delete(t.opened, known)
		t.retire(known)
		return entry{known.location(), known.status}, handle, true
	}
	candidates := slices.Clone(t.withPrefix(stem(f.location())))
	oldestFirst(candidates)
	for _, e := range slices.Backward(candidates) {
		known := t.byFileID[e.fileID]
		if known == f || known != nil && (known.started() || known.compressed()) || !f.id.Head.foundIn(e.path) {
			continue
		}
		if e.modified >= f.id.Modified && f.id.Tail.foundIn(e.path) {
			if known != nil {
				t.retire(known)
			}
			return e, nil, true
		}
		// Reading went on between the copying and the truncation, so all of the copy has been sent.
		if e.size < f.id.Tail.End && known != nil && (known.appearedLate || !known.nextTurn.IsZero()) {
			known.observe(e.status)
			t.skipToEnd(known)
		}
	}
	return entry{}, nil, false
}

// findOpenCopy is findCopy among the files that are open and have yet to be read.
func (t *tailer) findOpenCopy(f *file) (newest *file) {
	for other := range t.opened {
		if other == f || other.started() || other.compressed() || !strings.HasPrefix(other.location(), stem(f.location())) {
			continue
		}
		other.refresh()
		isCopy := other.status.modified >= f.id.Modified && other.contains(f.id.Head) && other.contains(f.id.Tail)
		if isCopy && (newest == nil || other.status.modified > newest.status.modified) {
			newest = other
		}
	}
	return newest
}

// mayBeCopy reports whether the open file f looks like the copy that rotation makes of another before truncating
// it. Until that is settled, reading f could repeat lines.
func (t *tailer) mayBeCopy(f *file) bool {
	from := max(f.status.size-fingerprintSize, 0)
	data, err := readAt(f.handle, t.buffer[:f.status.size-from], from)
	if err != nil || len(data) == 0 {
		return false
	}
	end := newFingerprint(data, from)
	return slices.ContainsFunc(t.files, func(other *file) bool {
		if other.retired || other.id.Matched == 0 || other.compressed() ||
			len(f.location()) <= len(other.location()) || !strings.HasPrefix(f.location(), stem(other.location())) {
			return false
		}
		return end.foundIn(other.location()) || !other.id.Tail.foundIn(other.location()) || !other.id.Head.foundIn(other.location())
	})
}

// stem returns what the names of a file's copies start with.
func stem(path string) string {
	if extension := filepath.Ext(path); extension != filepath.Base(path) {
		return strings.TrimSuffix(path, extension)
	}
	return path
}
