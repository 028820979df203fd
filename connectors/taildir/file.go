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

// file is one generation of a file: from its creation or truncation on, under whatever names.
type file struct {
	id       identity
	origin   pipeline.Origin
	splitter *lines.Splitter
	handle   *os.File // nil while closed

	status   status    // the latest known
	caughtUp stamp     // the content that has been read to its end
	drainTo  int64     // the size at which a drain stops
	size     int64     // at its last turn, when it was certain to be this generation
	hole     int64     // how many zeros it starts with
	changed  time.Time // when it last grew or moved
	scan     int       // the last scan in which a pattern matched it

	placed   bool      // found in this run, so its device is known
	rotated  bool      // to be finished once it is quiet
	sought   time.Time // since when its later generations have been looked for
	missing  time.Time // since when it has had no known name
	newcomer bool      // it appeared during this run, so it may be a copy in the making
	err      error     // why its last turn failed
	idleErr  error     // why it could not be put away
	joining  bool      // its last event waits for more lines, even if closing it has reset the splitter
	retry    int       // the scan after which to try again
	retired  bool
}

// unread differs from the stamp of every file.
var unread = stamp{size: -1}

func (f *file) path() string     { return string(f.id.Path) }
func (f *file) location() string { return string(f.id.Location) }
func (f *file) dir() string      { return filepath.Dir(f.location()) }
func (f *file) behind() bool     { return f.status.stamp != f.caughtUp }
func (f *file) started() bool    { return f.id.Tail.End > 0 || f.splitter.Consumed() > 0 }
func (f *file) save()            { f.origin.SetState(f.id.encode()) }

func (f *file) quietFor(d time.Duration) bool { return time.Since(f.changed) >= d }

func (f *file) observe(st status) {
	if st.stamp != f.status.stamp {
		f.changed = time.Now()
	}
	f.status = st
}

// track starts following the file of an origin. It has yet to be placed.
func (t *tailer) track(origin pipeline.Origin, id identity) *file {
	f := &file{id: id, origin: origin, splitter: t.NewSplitter(origin.Next()), caughtUp: unread, changed: time.Now()}
	f.status.node = node{inode: id.Inode, born: id.Born}
	base, offsetHeader := origin.ID(), t.OffsetHeader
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
	f := t.track(t.in.Origin(rand.Text()), identity{
		Version: identityVersion, Path: name(path), Home: name(location), Matched: t.scanned.UnixNano(),
	})
	t.place(f, location, st)
	return f
}

// place says which file of the running system f is.
func (t *tailer) place(f *file, location string, st status) {
	t.unlist(f)
	f.placed, f.drainTo, f.missing = true, st.size, time.Time{}
	f.id.Location, f.id.Inode, f.id.Born = name(location), st.inode, st.born
	f.observe(st)
	t.byNode[st.node] = f
	f.save()
}

func (t *tailer) unlist(f *file) {
	if n := f.status.node; t.byNode[n] == f {
		delete(t.byNode, n)
	} else if !f.placed && len(t.unplaced[n]) > 0 {
		t.unplaced[n] = slices.DeleteFunc(t.unplaced[n], func(other *file) bool { return other == f })
	}
}

// retire forgets a file. The reader takes it off its list between rounds.
func (t *tailer) retire(f *file) {
	t.close(f)
	t.unlist(f)
	f.origin.Forget()
	f.retired = true
}

// abandon retires a file that had reached size and can no longer be read, and counts what is known to be lost with it.
func (t *tailer) abandon(f *file, size int64, what string) {
	if lost := max(size, f.id.Tail.End) - f.splitter.Offset(); lost > 0 {
		t.env.Metrics.Counter("lost_bytes").Add(lost)
		t.in.Lose(1, fmt.Sprintf("%q %s, which leaves a gap of at least %d bytes; that counts as one event", f.path(), what, lost))
	}
	t.retire(f)
}
