package rolling

import (
	"encoding/binary"
	"fmt"
	"path"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/transaction"
)

const (
	ledgerVersion = 2
	// unknownLength marks a file whose bookmark was once suspect: all of it is kept.
	unknownLength = -1
)

// Where each field starts in a bookmark's value, after the version byte. Numbers are little-endian. Version 1 has
// only the length, and then the name.
const (
	lengthAt    = 1
	eventsAt    = lengthAt + 8
	tailHashAt  = eventsAt + 8
	tailSizeAt  = tailHashAt + 8
	finishingAt = tailSizeAt + 1
	nameAt      = finishingAt + 1 // the finished name, without its directory
)

// entry is a file in the ledger. The key is its in-use path.
type entry struct {
	inUse, final string
	content      // what is committed
	// finishing says that it may have been renamed, and then rightly taken away by a reader.
	finishing bool
}

func (e entry) bookmark() transaction.Bookmark {
	name := path.Base(e.final)
	value := make([]byte, nameAt, nameAt+len(name))
	value[0] = ledgerVersion
	binary.LittleEndian.PutUint64(value[lengthAt:], uint64(e.length))
	binary.LittleEndian.PutUint64(value[eventsAt:], uint64(e.events))
	binary.LittleEndian.PutUint64(value[tailHashAt:], e.tailHash)
	value[tailSizeAt] = e.tailSize
	if e.finishing {
		value[finishingAt] = 1
	}
	return transaction.Bookmark{Key: e.inUse, Value: append(value, name...)}
}

func (e entry) deletion() transaction.Bookmark { return transaction.Bookmark{Key: e.inUse} }

func parseEntry(b transaction.Bookmark) (entry, error) {
	value := b.Value
	nameStart := nameAt
	switch {
	case len(value) == 0 || value[0] == ledgerVersion:
	case value[0] == 1:
		nameStart = eventsAt
	default:
		return entry{}, fmt.Errorf("the bookmark of %s has version %d, and this Sluice reads up to %d; run the release that wrote it",
			b.Key, value[0], ledgerVersion)
	}
	if len(value) <= nameStart || strings.Contains(string(value[nameStart:]), "/") {
		return entry{}, fmt.Errorf("the bookmark of %s is damaged", b.Key)
	}

	dir, _ := path.Split(b.Key)
	e := entry{inUse: b.Key, final: dir + string(value[nameStart:])}
	e.length = int64(binary.LittleEndian.Uint64(value[lengthAt:]))
	if value[0] == 1 {
		e.finishing = true // it does not say, so this cannot be ruled out
	} else {
		e.events = int64(binary.LittleEndian.Uint64(value[eventsAt:]))
		e.tailHash = binary.LittleEndian.Uint64(value[tailHashAt:])
		e.tailSize = value[tailSizeAt]
		e.finishing = value[finishingAt] != 0
	}
	if b.Suspect || e.length < int64(e.tailSize) {
		e.content = content{length: unknownLength}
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

func (w *Writer) record(files []entry, as func(entry) transaction.Bookmark) error {
	if len(files) == 0 {
		return nil
	}
	bookmarks := make([]transaction.Bookmark, len(files))
	for i, e := range files {
		bookmarks[i] = as(e)
	}
	if err := w.ledger.Record(bookmarks...); err != nil {
		return fmt.Errorf("record unfinished files: %w", err)
	}
	return nil
}
