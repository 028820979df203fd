package taildir

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
)

// file is one generation: the content of a file from its creation or truncation on, under whatever names.
type file struct {
	id       identity
	origin   pipeline.Origin
	splitter *lines.Splitter
	handle   *os.File // nil while closed

	status   status    // the latest known
	caughtUp stamp     // the content that has been read to its end
	drainTo  int64     // the size at which a drain stops
	hole     int64     // the number of zero bytes at its start
	changed  time.Time // when it last grew or moved
	scan     int       // the last scan in which a pattern matched it

	bound        bool          // it has been found on disk in this run, so its device is known
	rotated      bool          // it was rotated, so it is finished once it stops changing
	searchBegan  time.Time     // when the search for its later generations began
	missingSince time.Time     // when it was first not found under any name, or zero
	appearedLate bool          // it appeared during this run, so it may be a copy in the making
	err          error         // why its last turn failed
	idleErr      error         // why it could not be moved or deleted when idle
	timeout      time.Duration // the splitter's at the end of the file, even if closing the file has reset it since
	inSplitLine  bool          // likewise, it ends between two pieces of a container's line
	yielded      bool          // it has left a turn to its predecessor
	retry        int           // the scan after which to try again
	retired      bool
	moving       bool // its identity is not to be saved yet (moves.go)

	truncated bool      // status no longer describes this generation
	nextTurn  time.Time // when it is due even if it does not change, or zero
	keptOpen  time.Time // when it was last found to have a writer
	saved     time.Time // when its identity was last saved
	held      int       // the splitter's memory, as the tailer has counted it
	searched  int64     // how far the splitter had got when it dropped what was unfinished
	plain     bool      // it is known not to be compressed
	summary   *summary  // the latest summary of a compressed file
	copyOf    *file     // the original of a compressed file, while that is read instead
}

// unread differs from the stamp of every file, so a file that has caught up only to it is read again.
var unread = stamp{size: -1}

func (f *file) path() string     { return string(f.id.Path) }
func (f *file) location() string { return string(f.id.Location) }
func (f *file) dir() string      { return filepath.Dir(f.location()) }
func (f *file) behind() bool     { return f.status.stamp != f.caughtUp }
func (f *file) started() bool    { return f.id.Tail.End > 0 || f.splitter.Consumed() > 0 }

func (f *file) save() {
	if f.moving {
		return
	}
	f.saved = time.Now()
	f.origin.SetState(f.id.encode())
}

// length returns how many bytes of text the generation is known to have had.
func (f *file) length() int64 {
	switch a := f.id.Archive; {
	case a.Examined:
		return a.Length
	case a.OnlyAsCopy || f.copyOf != nil:
		return 0
	case f.truncated:
		return max(f.id.Size, f.id.Tail.End)
	}
	return max(f.id.Size, f.id.Tail.End, f.status.size)
}

func (f *file) quietFor(d time.Duration) bool { return time.Since(f.changed) >= d }

func (f *file) observe(st status) {
	if st.stamp != f.status.stamp {
		f.changed = time.Now()
	}
	if st.fileID == f.status.fileID && !f.compressed() && f.truncatedBy(st) {
		f.id.Size = f.length()
		f.truncated = true
	}
	f.status = st
}

// truncatedBy reports whether st, a later status of f's file, shows that the file was truncated. A file that has grown
// may have been truncated and then refilled.
func (f *file) truncatedBy(st status) bool {
	if st.size > f.status.size && f.handle != nil {
		return !f.contains(f.id.Head)
	}
	return st.size < f.status.size
}

// track starts following the generation of an origin. The caller binds it to a file on disk.
func (t *tailer) track(origin pipeline.Origin, id identity) *file {
	f := &file{id: id, origin: origin, caughtUp: unread, changed: time.Now()}
	f.splitter = t.Resume(origin.Next(), origin.Cursor(), id.Text)
	f.splitter.Warn = func(message string, args ...any) { t.env.Log.Warn(message, append(args, "path", f.location())...) }
	f.status.fileID = fileID{inode: id.Inode, born: id.Born}
	base := origin.ID()
	offsetHeader := t.OffsetHeader
	var digits [20]byte
	f.splitter.Added = func(e pipeline.Event, offset int64) {
		e.SetID(base.At(offset))
		if offsetHeader != "" {
			e.SetHeader(offsetHeader, strconv.AppendInt(digits[:0], offset, 10))
		}
	}
	t.files = append(t.files, f)
	return f
}

// add starts a new generation, to be read from its first byte.
func (t *tailer) add(path, location string, st status) *file {
	f := t.newGeneration(path, location, st)
	t.bind(f, location, st)
	return f
}

// newGeneration creates a generation without binding it. The caller can set more fields before it calls bind, which
// saves them.
func (t *tailer) newGeneration(path, location string, st status) *file {
	t.unsaved = true
	f := t.track(t.in.Origin(rand.Text()), identity{
		Version: identityVersion, Path: name(path), Home: name(location), Matched: t.scanned.UnixNano(),
		Modified: st.modified, Size: st.size,
	})
	t.inheritColumns(f)
	return f
}

// inheritColumns tells a CSV file the columns of the generation before it. A program that keeps its file open through
// a truncation does not write its header again.
func (t *tailer) inheritColumns(f *file) {
	if !f.splitter.LacksLayout() {
		return
	}
	for _, other := range t.files {
		if other == f {
			break
		}
		if other.id.Path == f.id.Path && !other.splitter.LacksLayout() {
			f.splitter.Follow(other.splitter.State())
			f.id.Text = f.splitter.State()
		}
	}
}

// bind ties f to the file on disk at location, and saves its identity.
func (t *tailer) bind(f *file, location string, st status) {
	t.unindex(f)
	f.bound = true
	f.drainTo = st.size
	f.missingSince = time.Time{}
	f.id.Location = name(location)
	f.id.Inode = st.inode
	f.id.Born = st.born
	f.observe(st)
	t.byFileID[st.fileID] = f
	f.save()
}

func (t *tailer) unindex(f *file) {
	if n := f.status.fileID; t.byFileID[n] == f {
		delete(t.byFileID, n)
	} else if !f.bound && len(t.unbound[n]) > 0 {
		t.unbound[n] = slices.DeleteFunc(t.unbound[n], func(other *file) bool { return other == f })
	}
}

// retire stops following f and deletes its saved position. The reader removes it from t.files between rounds.
func (t *tailer) retire(f *file) {
	t.close(f)
	t.unindex(f)
	f.origin.Forget()
	f.retired = true
}

// startSuccessor starts the generation that has replaced f in the same file. The successor takes over f's descriptor.
func (t *tailer) startSuccessor(f *file, st status) *file {
	t.beginMove(f)
	next := t.newGeneration(f.path(), f.location(), st)
	next.scan = f.scan
	next.rotated = f.rotated
	next.id.Matched = f.id.Matched
	next.id.Predecessor = f.origin.Key()
	t.bind(next, f.location(), st)
	next.handle = f.handle
	f.handle = nil
	t.opened[next] = true
	delete(t.opened, f)
	next.fingerprintHead()
	return next
}

// abandon retires a file that can no longer be read, and counts what is known to be lost with it.
func (t *tailer) abandon(f *file, what string) {
	if t.isSpareCopy(f) {
		t.retire(f)
		return
	}
	gap := f.length() - f.splitter.Offset()
	t.countGap(f, gap, what)
	if gap <= 0 && !f.id.Finished && !f.compressed() {
		t.env.Metrics.Counter("vanished_files").Add(1)
		t.env.Log.Warn("a file's content went away with no copy; lines written after the offset, if any, could not be read",
			"path", f.path(), "offset", f.splitter.Offset())
	}
	t.retire(f)
}

func (t *tailer) countGap(f *file, gap int64, what string) {
	if gap > 0 {
		t.env.Metrics.Counter("lost_bytes").Add(gap)
		t.in.Lose(1, fmt.Sprintf("%q %s, which leaves a gap of at least %d bytes; that counts as one event", f.path(), what, gap))
	}
}
