package journal

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
)

// Verify looks for segments that another program has removed. It writes the last one again, which is still open,
// and counts the waiting events of the others as lost.
func (j *Journal) Verify() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.verify(false)
}

// verify does the work of Verify. Events that are in memory or in an open file do not count as lost, unless the journal
// is closing.
func (j *Journal) verify(closing bool) error {
	_ = j.room.Until(context.Background(), &j.mu, func() bool { return !j.writing })
	if j.closed {
		return nil
	}
	j.writing = true
	j.mu.Unlock()
	names, err := j.writer.restoreAndList()
	j.mu.Lock()
	j.writing = false
	j.room.Wake()

	if err == nil && !j.reading {
		if gone := j.missing(names, closing); len(gone) > 0 {
			j.lose(gone)
		}
	}
	if !j.unwritten.empty() { // a take was committed meanwhile
		j.flush()
	}
	return err
}

// restored reports whether a segment that a cursor could not read is worth another try, because the writer has put
// back a file that another program had removed or replaced.
func (j *Journal) restored(c *cursor, s segment) bool {
	if j.options.ReadOnly || j.verify(false) != nil {
		return false
	}
	if c.file == nil {
		return true
	}
	same, err := c.file.IsAt(j.writer.path(s.name()))
	return err == nil && !same
}

// missing returns the waiting events of the segments that are not among names.
func (j *Journal) missing(names []string, closing bool) (gone queue.Set) {
	for i, s := range j.segments {
		if _, present := slices.BinarySearch(names, s.name()); present {
			continue
		}
		events := j.events(i)
		if !closing {
			if j.cursor.file != nil && j.cursor.scanner.segment == s.index {
				continue
			}
			events.From = max(events.From, j.cursor.next)
		}
		for _, r := range j.state.settled.Missing(events) {
			gone.Add(r)
		}
	}
	return gone
}

// restoreAndList writes the open segment again if it was removed, and returns the names in the directory.
func (w *writer) restoreAndList() ([]string, error) {
	if w.usable() {
		if err := w.ensureInPlace(); err != nil {
			return nil, err
		}
	}
	names, err := w.fs.List(w.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	w.hasSpare = slices.Contains(names, spareFile)
	return names, nil
}

// ensureInPlace makes sure that the open segment can be found under its name.
func (w *writer) ensureInPlace() error {
	path := w.path(w.segment.name())
	inPlace, err := w.file.IsAt(path)
	if err == nil && !inPlace {
		w.log.Warn("another program removed or replaced a file that is in use; it is written again", "file", path)
		err = w.restore(path)
	}
	if err != nil {
		w.abandon()
	}
	return err
}

// restore copies the open segment to path, and continues in the copy.
func (w *writer) restore(path string) error {
	if err := w.fs.MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	restored, err := w.fs.Open(w.path(nextFile), disk.Create)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.NewOffsetWriter(restored, 0), io.NewSectionReader(w.file, 0, w.segment.size))
	if err == nil {
		err = restored.Sync()
	}
	if err == nil {
		err = w.fs.Rename(w.path(nextFile), path)
	}
	if err == nil {
		err = w.fs.SyncDir(w.dir)
	}
	if err != nil {
		return errors.Join(err, restored.Close())
	}
	w.close() // the witness may be gone too
	w.file = restored
	w.witness = nil
	w.dirty = false
	return nil
}
