package rolling

import (
	"encoding/binary"
	"fmt"
	"path"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	ledgerVersion = 1
	// unknownLength marks a file whose bookmark was once suspect: all of it is kept.
	unknownLength = -1
)

// entry is a file in the ledger. The key is its in-use path. The value is the version byte, the committed length as
// a little-endian int64, and the finished name without its directory.
type entry struct {
	inUse, final string
	length       int64
}

func (e entry) bookmark() pipeline.Bookmark {
	value := binary.LittleEndian.AppendUint64([]byte{ledgerVersion}, uint64(e.length))
	return pipeline.Bookmark{Key: e.inUse, Value: append(value, path.Base(e.final)...)}
}

func (e entry) deletion() pipeline.Bookmark { return pipeline.Bookmark{Key: e.inUse} }

func parseEntry(b pipeline.Bookmark) (entry, error) {
	const nameAt = 1 + 8
	if len(b.Value) > 0 && b.Value[0] != ledgerVersion {
		return entry{}, fmt.Errorf("the bookmark of %s has version %d, and this Sluice reads %d; run the release that wrote it",
			b.Key, b.Value[0], ledgerVersion)
	}
	if len(b.Value) <= nameAt || strings.Contains(string(b.Value[nameAt:]), "/") {
		return entry{}, fmt.Errorf("the bookmark of %s is damaged", b.Key)
	}
	dir, _ := path.Split(b.Key)
	e := entry{inUse: b.Key, final: dir + string(b.Value[nameAt:]), length: int64(binary.LittleEndian.Uint64(b.Value[1:]))}
	if b.Suspect || e.length < 0 {
		e.length = unknownLength
	}
	return e, nil
}

func entries(files []*file) []entry {
	list := make([]entry, len(files))
	for i, f := range files {
		list[i] = f.entry
	}
	return list
}

func (w *Writer) record(files []entry, as func(entry) pipeline.Bookmark) error {
	bookmarks := make([]pipeline.Bookmark, len(files))
	for i, e := range files {
		bookmarks[i] = as(e)
	}
	if err := w.ledger.Record(bookmarks...); err != nil {
		return fmt.Errorf("record unfinished files: %w", err)
	}
	return nil
}
