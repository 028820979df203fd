package taildir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
)

const (
	identityVersion = 1
	// archiveVersion is that of a compressed file, whose position means nothing to a reader of version 1.
	archiveVersion = 2
	markSize       = 1024
)

// identity is what is saved beside a file's position, as JSON. Files only grow, so an identity that is older or
// newer than the position still fits.
type identity struct {
	Version int `json:"version"`
	// Path is the name that matched a pattern. Location is where the file was last seen, with links resolved.
	Path     name `json:"path"`
	Location name `json:"location"`

	Inode uint64 `json:"inode"`
	Born  int64  `json:"born"`
	// Head and Tail cover the first and the last bytes that were read. Modified is the file's time of change then.
	Head     mark  `json:"head"`
	Tail     mark  `json:"tail"`
	Modified int64 `json:"modified"`

	// Matched is when a pattern last matched the file, in Unix nanoseconds, or 0 once it was rotated away.
	Matched int64 `json:"matched"`
	// Home is its Location then. Left is that time, for as long as later generations are looked for beside Home.
	Home name  `json:"home"`
	Left int64 `json:"left"`

	// Predecessor is the origin of the generation that the file held before it was truncated or overwritten.
	Predecessor string `json:"predecessor,omitempty"`

	// Size is the most bytes that the generation is known to have had.
	Size int64 `json:"size,omitempty"`
	// Unchanged is a time at which it had nothing unread. Finished says that no more was expected.
	Unchanged int64 `json:"unchanged,omitempty"`
	Finished  bool  `json:"finished,omitempty"`

	Text    lines.State `json:"text,omitzero"`
	Archive archive     `json:"archive,omitzero"`
}

func parseIdentity(state []byte) (id identity, err error) {
	if err := json.Unmarshal(state, &id); err != nil {
		return id, err
	}
	if id.Version != identityVersion && id.Version != archiveVersion {
		return id, fmt.Errorf("it has version %d, and this Sluice reads up to version %d", id.Version, archiveVersion)
	}
	return id, nil
}

func (id identity) encode() []byte {
	state, _ := json.Marshal(id) // no field can fail
	return state
}

// note takes account of data that was read at offset.
func (id *identity) note(data []byte, offset int64) {
	n := min(len(data), markSize)
	if offset == 0 {
		id.Head = newMark(data[:n], 0)
	}
	id.Tail = newMark(data[len(data)-n:], offset+int64(len(data)-n))
}

// fits reports whether r still holds the bytes that were read.
func (id *identity) fits(r io.ReaderAt) (bool, error) {
	if ok, err := id.Head.fits(r); !ok || id.Tail == id.Head {
		return ok, err
	}
	return id.Tail.fits(r)
}

// name is a path. It is saved with Go's escapes, because JSON would damage one that is not UTF-8.
type name string

func (n name) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(n))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (n *name) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = name(path)
	return err
}

// mark is the hash of the bytes of a file from Start up to End.
type mark struct {
	Start int64  `json:"start"`
	End   int64  `json:"end"`
	Hash  uint64 `json:"hash"`
}

func newMark(data []byte, offset int64) mark {
	return mark{offset, offset + int64(len(data)), xxh3.Hash(data)}
}

var markBuffers = sync.Pool{New: func() any { return new([markSize]byte) }}

func (m mark) fits(r io.ReaderAt) (bool, error) {
	if m.End <= m.Start {
		return true, nil
	}
	buffer := markBuffers.Get().(*[markSize]byte)
	defer markBuffers.Put(buffer)
	data, err := readAt(r, buffer[:min(uint64(m.End-m.Start), markSize)], m.Start)
	return err == nil && newMark(data, m.Start) == m, err
}

// foundIn reports whether the file at path can be read and holds the marked bytes.
func (m mark) foundIn(path string) bool {
	handle, err := openRegular(path)
	if err != nil {
		return false
	}
	defer handle.Close()
	ok, _ := m.fits(handle)
	return ok
}

// markBefore marks the bytes before end in the file at path, or none if they cannot be read.
func markBefore(path string, end int64) mark {
	handle, err := openRegular(path)
	if err != nil {
		return mark{}
	}
	defer handle.Close()
	from := max(end-markSize, 0)
	data, _ := readAt(handle, make([]byte, end-from), from)
	return newMark(data, from)
}

// readAt fills buffer, or as much of it as the file has.
func readAt(r io.ReaderAt, buffer []byte, offset int64) ([]byte, error) {
	n, err := r.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}
