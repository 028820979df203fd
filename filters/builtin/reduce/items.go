package reduce

import (
	"bytes"

	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// item is a value that a row has collected.
type item struct {
	column byte
	value  document.Value
}

// fold returns a row with a part added, and the items that it gains. It writes nothing.
func (g group) fold(row, part summary) (grown summary, items []item) {
	columns := g.layout.Columns
	if row.events == 0 {
		row = summary{first: part.first, last: part.last, cells: make([]cell, len(columns))}
	}
	grown = row.with(part, columns)
	for i, c := range columns {
		added := item{byte(i), part.cells[i].value}
		if c.Operation.collects() && added.value != nil && !g.hasSeen(added) {
			items = append(items, added)
			grown.items++
			grown.itemBytes += int64(len(added.value)) + 1 // with its comma
		}
	}
	return grown, items
}

// seenKey returns the key that marks an item of unique, and nil for any other item.
func (g group) seenKey(it item) []byte {
	if g.layout.Columns[it.column].Operation != unique {
		return nil
	}
	key := appendOrdered(g.key(seenKind), int64(it.column))
	key = appendOrdered(key, int64(it.value.Kind()))
	return appendHash(append(key, '/'), it.value.Text())
}

func (g group) hasSeen(it item) (seen bool) {
	if key := g.seenKey(it); key != nil {
		_, seen = g.run.Get(key)
	}
	return seen
}

// store adds items to the open row. next is the number of those that it has.
func (g group) store(items []item, next int64) error {
	for i, it := range items {
		key := appendOrdered(g.key(itemKind), next+int64(i))
		err := g.run.Put(key, append([]byte{it.column}, it.value...), 0)
		if seenKey := g.seenKey(it); seenKey != nil && err == nil {
			err = g.run.Put(seenKey, nil, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// takeItems removes the items of the open row, and returns the values of each column in order.
func (g group) takeItems(count int64) ([][][]byte, error) {
	byColumn := make([][][]byte, len(g.layout.Columns))
	for i := range count {
		key := appendOrdered(g.key(itemKind), i)
		data, _ := g.run.Get(key)
		if len(data) < 2 || int(data[0]) >= len(byColumn) {
			return nil, errDamaged
		}
		it := item{data[0], bytes.Clone(data[1:])}
		byColumn[it.column] = append(byColumn[it.column], it.value)
		g.run.Delete(key)
		if seenKey := g.seenKey(it); seenKey != nil {
			g.run.Delete(seenKey)
		}
	}
	return byColumn, nil
}
