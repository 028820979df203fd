package spooldir

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	identityVersion = 1
	hashedSize      = 1024
)

// identity is what is saved beside a file's position, as JSON. It has no inode, so a spool can move to another disk.
type identity struct {
	Version  int    `json:"version"`
	Path     []byte `json:"path"` // a JSON string would damage one that is not UTF-8
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	// Head and Tail are hashes of the first hashedSize bytes, and of the last before Size.
	Head uint64 `json:"head"`
	Tail uint64 `json:"tail"`
	// End is the position after the last line, or -1 until reading has got there. Positions count decompressed bytes.
	End int64 `json:"end"`
	// Unmarked says that the source stopped reading the file without marking it. If the file is gone, another program
	// removed it.
	Unmarked bool        `json:"left,omitempty"`
	Text     lines.State `json:"text,omitzero"`
}

// file is one generation of a path.
type file struct {
	identity
	origin pipeline.Origin
	info   fs.FileInfo // as it was opened in this run; nil if it could not be
	fault  error       // why it is to be set aside
}

func (f *file) path() string { return string(f.Path) }

func (id identity) encode() []byte {
	state, _ := json.Marshal(id) // no field can fail
	return state
}

func (f *file) save() { f.origin.SetState(f.encode()) }

func (id identity) unchanged(info fs.FileInfo) bool {
	return info.Size() == id.Size && info.ModTime().UnixNano() == id.Modified
}

// hashEnds hashes both ends of the first size bytes of a file.
func hashEnds(handle *os.File, size int64) (head, tail uint64, err error) {
	n := min(size, hashedSize)
	first, err := io.ReadAll(io.NewSectionReader(handle, 0, n))
	if err != nil {
		return 0, 0, err
	}
	last, err := io.ReadAll(io.NewSectionReader(handle, size-n, n))
	return xxh3.Hash(first), xxh3.Hash(last), err
}

// restore loads the files that earlier runs began and did not mark.
func (s *spooler) restore() error {
	for _, origin := range s.in.Origins() {
		f := &file{origin: origin}
		state := origin.State()
		if len(state) == 0 { // nothing of it was sent
			origin.Forget()
			continue
		}
		if json.Unmarshal(state, &f.identity) != nil || f.Version != identityVersion {
			return fmt.Errorf("a saved position is not of version %d; run the Sluice that saved it, "+
				"or rename the source to read its unmarked files again", identityVersion)
		}
		if other := s.begun[f.path()]; other != nil { // one path has one generation at a time
			other.origin.Forget()
		}
		s.begun[f.path()] = f
	}
	return nil
}

// resumeOrStart returns the generation that was begun at path, or else a new one.
func (s *spooler) resumeOrStart(path string) *file {
	if f := s.begun[path]; f != nil {
		delete(s.begun, path)
		return f
	}
	f := &file{origin: s.in.Origin(rand.Text())}
	if id, found := s.trackedAs(path); found {
		f.identity = id
		f.origin.Skip(id.End)
	}
	f.Path = []byte(path)
	return f
}

// identify compares an open file with what is known of it. It starts a new generation if it is another file, and
// takes note of a file that has grown.
func (s *spooler) identify(f *file, handle *os.File) error {
	if f.Version != 0 {
		head, tail, err := hashEnds(handle, f.Size)
		switch {
		case err != nil:
			return err
		case head == f.Head && f.unchanged(f.info):
			f.Unmarked = false
			f.save()
			return nil
		case head == f.Head && tail == f.Tail:
			return f.saveIdentity(handle)
		case head == f.Head && f.origin.Next() > 0:
			return errChanged
		}
		s.abandon(f)
		f.origin = s.in.Origin(rand.Text())
		f.Text = lines.State{}
	}
	if err := f.saveIdentity(handle); err != nil {
		return err
	}
	if s.WhenDone == "rename" && f.sameAs(s.donePath(f.path())) {
		return errRepeated
	}
	return nil
}

// saveIdentity saves the present size, time and hashes of the open file, and notes that its end has not been reached.
func (f *file) saveIdentity(handle *os.File) error {
	head, tail, err := hashEnds(handle, f.info.Size())
	if err != nil {
		return err
	}
	f.identity = identity{
		Version: identityVersion, Path: f.Path, Size: f.info.Size(), Modified: f.info.ModTime().UnixNano(),
		Head: head, Tail: tail, End: -1, Text: f.Text,
	}
	f.save()
	return nil
}

// sameAs reports whether the file at path has the size and the ends of f.
func (f *file) sameAs(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() != f.Size {
		return false
	}
	handle, err := open(path)
	if err != nil {
		return false
	}
	defer handle.Close()
	head, tail, err := hashEnds(handle, f.Size)
	return err == nil && head == f.Head && tail == f.Tail
}

// followRenames keeps the position of a file that its writer has renamed after reading began.
func (s *spooler) followRenames(entries []entry) {
	follow := func(f *file) bool {
		if f.info == nil || !absent(f.path()) {
			return false
		}
		for _, e := range entries {
			if os.SameFile(e.info, f.info) && s.begun[e.path] == nil {
				f.Path = []byte(e.path)
				f.save()
				return true
			}
		}
		return false
	}
	for _, f := range s.unmarked {
		follow(f)
	}
	for path, f := range s.begun {
		if follow(f) {
			delete(s.begun, path)
			s.begun[f.path()] = f
		}
	}
}

// forgetMissing drops the files that were begun and are no longer there, or are completed.
func (s *spooler) forgetMissing() {
	for path, f := range s.begun {
		if absent(path) || s.tracked(path) {
			s.abandon(f)
			delete(s.begun, path)
		}
	}
}

// abandon forgets a file that is gone. After a crash, that is usually because it had just been marked.
func (s *spooler) abandon(f *file) {
	position := f.origin.Next()
	switch {
	case position == f.End || s.wasMarked(f):
	case s.WhenDone == "delete" && (!f.Unmarked || exists(s.trackerDir())):
		s.env.Log.Warn("a file is gone; unless Flume deleted it, or the agent did just before a crash, its lines from this offset on are lost",
			"path", f.path(), "offset", position)
	default:
		s.in.Lose(1, fmt.Sprintf("%q was removed when it had been read up to offset %d; the rest counts as one event", f.path(), position))
	}
	f.origin.Forget()
}

// wasMarked reports whether f was marked just before a crash, or by Flume.
func (s *spooler) wasMarked(f *file) bool {
	done := s.donePath(f.path())
	if f.Unmarked && s.WhenDone == "rename" { // that name may be an earlier file's
		info, err := os.Stat(done)
		return err == nil && f.unchanged(info)
	}
	return exists(done) || exists(f.path()+s.BadSuffix)
}

// requeue puts a file back among those to be read, and saves that it was not marked.
func (s *spooler) requeue(f *file) {
	f.fault = nil
	f.Unmarked = true
	if f.Version == 0 { // it could not be opened
		f.origin.Forget()
		return
	}
	f.save()
	s.begun[f.path()] = f
}
