// Package abi writes the input and reads the replies of docs/abi.md. It deals in
// bytes only, and trusts nothing in a reply.
package abi

import (
	"encoding/binary"
	"unsafe"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	rowSize     = 16 // of an event or a pair
	slack       = 16 // readable bytes after the last string
	missingBody = 1<<32 - 1
)

var le = binary.LittleEndian

// Events is a run of a batch's events, measured for the guest. They are laid out
// as the table of events, the table of headers, then every string.
type Events struct {
	batch          *pipeline.Batch
	from           int
	Count          int
	pairs, strings int
}

// Measure returns the events from up to to, or as many as come to about maxBytes, but at least one.
func Measure(b *pipeline.Batch, from, to, maxBytes int) Events {
	i, pairs, strings := from, 0, 0
	for ; i < to && (i-from+pairs)*rowSize+strings < maxBytes; i++ {
		if e := b.At(i); i > from && e.SharesHeaders(b.At(i-1)) {
			strings += len(e.Body())
		} else {
			pairs += e.HeaderCount()
			strings += int(e.Bytes())
		}
	}
	return Events{b, from, i - from, pairs, strings}
}

// Size returns the bytes that Write needs.
func (v Events) Size() int { return (v.Count+v.pairs)*rowSize + v.strings + slack }

// Write lays the events out in buffer, which the guest knows by address.
func (v Events) Write(buffer []byte, address uint32) {
	w := writer{buffer, address, (v.Count + v.pairs) * rowSize}
	b, nextPair := v.batch, v.Count*rowSize
	var (
		headers uint64 // the second half of the row
		run     []byte // bodies that lie side by side in the batch, and so take one copy
	)
	for i := range v.Count {
		e := b.At(v.from + i)
		if i == 0 || !e.SharesHeaders(b.At(v.from+i-1)) {
			w.put(run)
			run = nil
			headers = span(address+uint32(nextPair), uint32(e.HeaderCount()))
			nextPair = w.headers(nextPair, e)
		}
		body := e.Body()
		if body == nil {
			w.row(i*rowSize, span(address, missingBody), headers)
			continue
		}
		at := address + uint32(w.next+len(run))
		if len(run) > 0 && start(run)+uintptr(len(run)) == start(body) {
			run = unsafe.Slice(&run[0], len(run)+len(body)) // a batch keeps all its bytes in one array
		} else {
			w.put(run)
			run = body
		}
		w.row(i*rowSize, span(at, uint32(len(body))), headers)
	}
	w.put(run)
}

func start(s []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

// A Param is a named setting from the config.
type Param struct{ Name, Value string }

// Params is the input of sluice_init.
type Params []Param

// Size returns the bytes that Write needs.
func (params Params) Size() int {
	size := slack
	for _, p := range params {
		size += rowSize + len(p.Name) + len(p.Value)
	}
	return size
}

// Write lays the params out in buffer, which the guest knows by address.
func (params Params) Write(buffer []byte, address uint32) {
	w := writer{buffer, address, len(params) * rowSize}
	for i, p := range params {
		w.row(i*rowSize, w.put([]byte(p.Name)), w.put([]byte(p.Value)))
	}
}

type writer struct {
	buffer  []byte
	address uint32
	next    int // where the next string goes
}

// put stores a string and returns its span.
func (w *writer) put(s []byte) uint64 {
	at := w.next
	w.next += copy(w.buffer[at:], s)
	return span(w.address+uint32(at), uint32(len(s)))
}

// headers writes e's pairs from an offset on, and returns the offset after them.
func (w *writer) headers(at int, e pipeline.Event) int {
	for name, value := range e.Headers() {
		w.row(at, w.put(name), w.put(value))
		at += rowSize
	}
	return at
}

func (w *writer) row(at int, first, second uint64) {
	row := w.buffer[at : at+rowSize]
	le.PutUint64(row, first)
	le.PutUint64(row[8:], second)
}

// span packs a pointer and a length as they lie in memory.
func span(ptr, length uint32) uint64 { return uint64(ptr) | uint64(length)<<32 }
