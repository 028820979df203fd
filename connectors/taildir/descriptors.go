package taildir

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// These errors postpone a file's turn. They are not reported as faults.
var (
	errMoved        = errors.New("the file is not where it was")
	errNoDescriptor = errors.New("every descriptor holds a deleted file")
)

// openRegular does not block if a named pipe has just taken the file's name.
func openRegular(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

// open makes sure that f is open. It closes another file if it needs the descriptor.
func (t *tailer) open(f *file) error {
	if f.handle != nil {
		return nil
	}
	if !t.makeRoom(func(*file) bool { return true }) {
		return errNoDescriptor
	}
	err := t.openInPlace(f)
	if errors.Is(err, errMoved) {
		delete(t.listings, f.dir())
		if t.locate(f) {
			return t.openInPlace(f)
		}
		f.missingSince = time.Now()
	}
	return err
}

func (t *tailer) openInPlace(f *file) error {
	handle, err := openRegular(f.location())
	if isNotExist(err) {
		return errMoved
	} else if err != nil {
		return err
	}
	st, err := statOpen(handle)
	if err == nil && st.fileID != f.status.fileID {
		err = errMoved
	}
	if err != nil {
		_ = handle.Close() // nothing was written
		return err
	}
	f.handle = handle
	t.opened[f] = true
	f.fingerprintHead()
	return nil
}

// fingerprintHead records the fingerprint of an open file's start before its first turn. If the file is rotated away
// before that turn, its copy can then be recognized.
func (f *file) fingerprintHead() {
	if f.id.Head.End > 0 || f.started() || f.compressed() || f.truncated {
		return
	}
	if head, _ := readAt(f.handle, make([]byte, fingerprintSize), 0); len(head) > 0 { // an error shows again when the file is read
		f.id.Head = newFingerprint(head, 0)
		f.id.Size = max(f.id.Size, int64(len(head)))
		f.save()
	}
}

// openAhead opens the files that wait for a turn, so that they can be read even if they are deleted first.
func (t *tailer) openAhead() {
	for _, f := range t.files {
		if f.handle != nil || !f.behind() || f.retired || !f.missingSince.IsZero() || f.err != nil {
			continue
		}
		if !t.makeRoom(func(other *file) bool { return !other.behind() }) {
			return
		}
		_ = t.openInPlace(f) // reading the file tries again, and reports the error
	}
}

// makeRoom frees a descriptor if none is free. It closes the file that needs one least, of those that may be closed.
func (t *tailer) makeRoom(mayClose func(*file) bool) bool {
	return t.closeDownTo(t.descriptors.Limit()-1, mayClose)
}

// closeOverLimit closes the files that are over the source's share, which shrinks when other components start.
func (t *tailer) closeOverLimit() {
	t.closeDownTo(t.descriptors.Limit(), func(*file) bool { return true })
}

// closeDownTo closes the idlest files until at most limit are open, and reports whether it got there.
func (t *tailer) closeDownTo(limit int, mayClose func(*file) bool) bool {
	for len(t.opened) > limit {
		var idlest *file
		for f := range t.opened {
			hasName := f.missingSince.IsZero() && !f.status.deleted // without one it could not be opened again
			if f == t.reading || !hasName || !mayClose(f) {
				continue
			}
			if idlest == nil || f.idlerThan(idlest) {
				idlest = f
			}
		}
		if idlest == nil {
			return false
		}
		idlest.refresh()
		if !idlest.status.deleted {
			t.close(idlest)
		}
	}
	return true
}

func (f *file) idlerThan(other *file) bool {
	if f.behind() != other.behind() {
		return other.behind()
	}
	return f.status.modified < other.status.modified
}

// close closes f and discards its unfinished line, which will be read again.
func (t *tailer) close(f *file) {
	if f.handle != nil {
		_ = f.handle.Close() // nothing was written
		f.handle = nil
		delete(t.opened, f)
	}
	t.dropUnfinished(f)
}

// closeAll ends a run. It saves the length of each file, so that the next run can count the unread bytes of a file that
// is deleted in between.
func (t *tailer) closeAll() {
	t.endMoves()
	for _, f := range t.files {
		if !f.retired && !f.compressed() {
			f.id.Size = f.length()
			f.save()
		}
	}
	for f := range t.opened {
		t.close(f)
	}
	t.descriptors.Release()
	t.env.Metrics.Gauge("open_files").Store(0)
	t.env.Metrics.Gauge("deleted_bytes").Store(0)
}
