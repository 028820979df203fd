package spooldir

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	identityVersion = 1
	headSize        = 1024
)

// identity is what is saved beside a file's position, as JSON. It has no inode, so a spool can move to another disk.
type identity struct {
	Version  int    `json:"version"`
	Path     []byte `json:"path"` // a JSON string would damage one that is not UTF-8
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	// Head is a hash of the first headSize bytes.
	Head uint64 `json:"head"`
	// End is the position after the last line, or -1 until reading has got there. Positions count decompressed bytes.
	End int64 `json:"end"`
}

// file is one generation of a path.
type file struct {
	identity
	origin pipeline.Origin
	info   fs.FileInfo // as it was opened in this run; nil if it could not be
	fault  error       // why it is to be set aside
}

func (f *file) path() string { return string(f.Path) }

func (f *file) save() {
	state, _ := json.Marshal(f.identity) // no field can fail
	f.origin.SetState(state)
}

func (f *file) unchanged(info fs.FileInfo) bool {
	return info.Size() == f.Size && info.ModTime().UnixNano() == f.Modified
}

func hashHead(handle *os.File, size int64) (uint64, error) {
	head, err := io.ReadAll(io.NewSectionReader(handle, 0, min(size, headSize)))
	return xxh3.Hash(head), err
}

// recall loads the files that earlier runs began and did not mark.
func (s *spooler) recall() error {
	for _, origin := range s.in.Origins() {
		f, state := &file{origin: origin}, origin.State()
		if len(state) == 0 { // nothing of it was sent
			origin.Forget()
			continue
		}
		if json.Unmarshal(state, &f.identity) != nil || f.Version != identityVersion {
			return fmt.Errorf("a saved position is not of version %d; run the Sluice that saved it, "+
				"or rename the source to read its unmarked files again", identityVersion)
		}
		if other := s.recalled[f.path()]; other != nil { // one path has one generation at a time
			other.origin.Forget()
		}
		s.recalled[f.path()] = f
	}
	return nil
}

// claim returns the generation that an earlier run began at path, or else a new one.
func (s *spooler) claim(path string) *file {
	if f := s.recalled[path]; f != nil {
		delete(s.recalled, path)
		return f
	}
	return &file{identity: identity{Path: []byte(path)}, origin: s.in.Origin(rand.Text())}
}

// identify compares an open file with what is known of it, and starts a new generation if it is another file.
func (s *spooler) identify(f *file, handle *os.File) (err error) {
	if f.info, err = handle.Stat(); err != nil {
		return err
	}
	if f.Version != 0 {
		head, err := hashHead(handle, f.Size)
		switch {
		case err != nil:
			return err
		case head == f.Head && f.unchanged(f.info):
			return nil
		case head == f.Head && f.origin.Next() > 0:
			return errChanged
		}
		s.abandon(f)
		f.origin = s.in.Origin(rand.Text())
	}
	if s.WhenDone == "rename" && exists(s.donePath(f.path())) {
		return errReused
	}
	head, err := hashHead(handle, f.info.Size())
	if err == nil {
		f.identity = identity{identityVersion, f.Path, f.info.Size(), f.info.ModTime().UnixNano(), head, -1}
		f.save()
	}
	return err
}

// forgetMissing drops the files of earlier runs that are no longer there, or are completed.
func (s *spooler) forgetMissing() {
	for path, f := range s.recalled {
		if absent(path) || s.tracked(path) {
			s.abandon(f)
			delete(s.recalled, path)
		}
	}
}

// abandon forgets a file of an earlier run that is gone. Usually that run marked it, and crashed before saving that.
func (s *spooler) abandon(f *file) {
	position := f.origin.Next()
	switch {
	case position == f.End || exists(s.donePath(f.path())) || exists(f.path()+s.BadSuffix):
	case s.WhenDone == "delete":
		s.env.Log.Warn("a file is gone; unless the agent deleted it just before a crash, its lines from this offset on are lost",
			"path", f.path(), "offset", position)
	default:
		s.in.Lose(1, fmt.Sprintf("%q was removed when it had been read up to offset %d; the rest counts as one event", f.path(), position))
	}
	f.origin.Forget()
}
