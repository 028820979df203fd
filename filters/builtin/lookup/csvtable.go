package lookup

import (
	"hash/maphash"
	"math/bits"
	"strings"
)

// cellEnd follows each cell of a table. No cell holds it.
const cellEnd = "\x00"

var keySeed = maphash.MakeSeed()

// csvTable is the columns that an interceptor uses. It takes no more than their text and six bytes a row, and holds
// no pointers for the collector to follow.
type csvTable struct {
	// cells holds each row's key and then its values.
	cells string
	// slots is a hash table with linear probing, of 1 + the place in cells where a row starts. A free slot holds 0.
	slots []uint32
}

// newCSVTable indexes rows of width cells. If a key is repeated, it returns only that key.
func newCSVTable(cells string, width int) (_ *csvTable, repeated string) {
	rows := strings.Count(cells, cellEnd) / width
	t := &csvTable{cells: cells, slots: make([]uint32, rows+rows/2+1)}
	for rest := cells; rest != ""; {
		key, _, _ := strings.Cut(rest, cellEnd)
		slot := t.slot(key)
		if *slot != 0 {
			return nil, key
		}
		*slot = uint32(1 + len(cells) - len(rest))
		for range width {
			_, rest, _ = strings.Cut(rest, cellEnd)
		}
	}
	return t, ""
}

// slot returns the one that holds a key, or else the free one where it belongs.
func (t *csvTable) slot(key string) *uint32 {
	i, _ := bits.Mul64(maphash.String(keySeed, key), uint64(len(t.slots)))
	for t.slots[i] != 0 {
		if found, _, _ := strings.Cut(t.cells[t.slots[i]-1:], cellEnd); found == key {
			break
		}
		i++
		if i == uint64(len(t.slots)) {
			i = 0
		}
	}
	return &t.slots[i]
}

func (t *csvTable) find(key []byte, row []string) (bool, error) {
	start := *t.slot(string(key))
	if start == 0 {
		return false, nil
	}
	_, rest, _ := strings.Cut(t.cells[start-1:], cellEnd)
	for i := range row {
		row[i], rest, _ = strings.Cut(rest, cellEnd)
	}
	return true, nil
}
