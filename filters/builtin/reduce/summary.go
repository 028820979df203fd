package reduce

import (
	"encoding/binary"
	"errors"
)

var errDamaged = errors.New("a group's state is not in the format of reduce; clear it with `sluice state clear`")

// summary stands for some events of one group: a part, or a row.
type summary struct {
	// first and last are the times of the earliest and the latest event.
	first, last int64
	events      int64
	flags       flags
	// items counts the values that a row has collected, and itemBytes is their size. A part has its own in its cells.
	items, itemBytes int64
	cells            []cell
}

type flags int64

const (
	startsRow flags = 1 << iota
	endsRow
	// partial says that another row may have events that belong with these.
	partial
)

// with returns the summary of both. It leaves out the values that are collected.
func (s summary) with(part summary, columns []column) summary {
	both := s
	both.first = min(s.first, part.first)
	both.last = max(s.last, part.last)
	both.events += part.events
	both.flags |= part.flags & partial
	both.cells = make([]cell, len(columns))
	for i, c := range columns {
		if !c.Operation.collects() {
			both.cells[i] = c.Operation.combine(s.cells[i], part.cells[i])
		}
	}
	return both
}

// size is what counts against max_bytes.
func (s summary) size() int64 {
	size := s.itemBytes
	for _, c := range s.cells {
		size += int64(len(c.value))
	}
	return size
}

func (s summary) encode() []byte {
	data := make([]byte, 0, 32+8*len(s.cells)+int(s.size()-s.itemBytes))
	for _, n := range [...]int64{s.first, s.last - s.first, s.events, int64(s.flags), s.items, s.itemBytes} {
		data = binary.AppendVarint(data, n)
	}
	for _, c := range s.cells {
		data = binary.AppendVarint(data, c.values)
		if c.values > 0 {
			data = binary.AppendVarint(data, c.at-s.first)
			data = binary.AppendVarint(data, int64(len(c.value)))
			data = append(data, c.value...)
		}
	}
	return data
}

// decodeSummary returns a summary that shares the bytes of data.
func decodeSummary(data []byte, columns int) (s summary, err error) {
	d := decoder{rest: data}
	s.first = d.number()
	s.last = s.first + d.number()
	s.events = d.number()
	s.flags = flags(d.number())
	s.items = d.number()
	s.itemBytes = d.number()
	s.cells = make([]cell, columns)
	for i := range s.cells {
		c := &s.cells[i]
		c.values = d.number()
		if c.values > 0 {
			c.at = s.first + d.number()
			c.value = d.bytes(d.number())
		}
	}
	if d.failed || len(d.rest) > 0 {
		return summary{}, errDamaged
	}
	return s, nil
}

type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) number() int64 {
	n, length := binary.Varint(d.rest)
	if length <= 0 {
		d.failed = true
		return 0
	}
	d.rest = d.rest[length:]
	return n
}

func (d *decoder) bytes(length int64) []byte {
	if length < 0 || length > int64(len(d.rest)) {
		d.failed = true
		return nil
	}
	value := d.rest[:length:length]
	d.rest = d.rest[length:]
	return value
}
