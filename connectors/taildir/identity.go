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
	// archiveVersion is the version for a compressed file. A program that knows only version 1 would misread its
	// position.
	archiveVersion  = 2
	fingerprintSize = 1024
)

// identity is saved beside a file's position, as JSON. A generation only grows, so an identity that was saved earlier
// or later than the position still matches the file.
type identity struct {
	Version int `json:"version"`
	// Path is the name that matched a pattern. Location is where the file was last seen, with links resolved.
	Path     name `json:"path"`
	Location name `json:"location"`

	Inode uint64 `json:"inode"`
	Born  int64  `json:"born"`
	// Head and Tail are fingerprints of the first and the last bytes that were read. Modified is the file's
	// modification time at that read.
	Head     fingerprint `json:"head"`
	Tail     fingerprint `json:"tail"`
	Modified int64       `json:"modified"`

	// Matched is when a pattern last matched the file, in Unix nanoseconds, or 0 once it was rotated away.
	Matched int64 `json:"matched"`
	// Home is the file's Location when a pattern last matched it. Once it is rotated away, RotatedAt holds the time of
	// that match for as long as later generations are looked for beside Home.
	Home      name  `json:"home"`
	RotatedAt int64 `json:"left"`

	// Predecessor is the origin of the generation that the file held before it was truncated or overwritten.
	Predecessor string `json:"predecessor,omitempty"`

	// Size is the most bytes that the generation is known to have had.
	Size int64 `json:"size,omitempty"`
	// Unchanged is a time at which the file had nothing unread. Finished says that no more writes were expected.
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

// updateFingerprints records that data was read at offset.
func (id *identity) updateFingerprints(data []byte, offset int64) {
	n := min(len(data), fingerprintSize)
	if offset == 0 {
		id.Head = newFingerprint(data[:n], 0)
	}
	id.Tail = newFingerprint(data[len(data)-n:], offset+int64(len(data)-n))
}

// matches reports whether r still holds the bytes that were read.
func (id *identity) matches(r io.ReaderAt) (bool, error) {
	if ok, err := id.Head.matches(r); !ok || id.Tail == id.Head {
		return ok, err
	}
	return id.Tail.matches(r)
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

// fingerprint is the hash of the bytes of a file from Start up to End.
type fingerprint struct {
	Start int64  `json:"start"`
	End   int64  `json:"end"`
	Hash  uint64 `json:"hash"`
}

func newFingerprint(data []byte, offset int64) fingerprint {
	return fingerprint{offset, offset + int64(len(data)), xxh3.Hash(data)}
}

var fingerprintBuffers = sync.Pool{New: func() any { return new([fingerprintSize]byte) }}

func (m fingerprint) matches(r io.ReaderAt) (bool, error) {
	if m.End <= m.Start {
		return true, nil
	}
	buffer := fingerprintBuffers.Get().(*[fingerprintSize]byte)
	defer fingerprintBuffers.Put(buffer)
	data, err := readAt(r, buffer[:min(uint64(m.End-m.Start), fingerprintSize)], m.Start)
	return err == nil && newFingerprint(data, m.Start) == m, err
}

// foundIn reports whether the file at path can be read and holds the fingerprinted bytes.
func (m fingerprint) foundIn(path string) bool {
	handle, err := openRegular(path)
	if err != nil {
		return false
	}
	defer handle.Close()
	ok, _ := m.matches(handle)
	return ok
}

// fingerprintBefore fingerprints the bytes before end in the file at path, or none if they cannot be read.
func fingerprintBefore(path string, end int64) fingerprint {
	handle, err := openRegular(path)
	if err != nil {
		return fingerprint{}
	}
	defer handle.Close()
	from := max(end-fingerprintSize, 0)
	data, _ := readAt(handle, make([]byte, end-from), from)
	return newFingerprint(data, from)
}

// readAt fills buffer, or as much of it as the file has.
func readAt(r io.ReaderAt, buffer []byte, offset int64) ([]byte, error) {
	n, err := r.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}
