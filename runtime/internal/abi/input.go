// Package abi writes the input and reads the replies of docs/abi.md. It deals in
// bytes only, and trusts nothing in a reply.
package abi

import (
	"encoding/binary"
	"unsafe"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	rowSize       = 16 // of an event or a pair
	slack         = 16 // readable bytes after the last string
	pairAlignment = 4
	missingBody   = 1<<32 - 1
)

var le = binary.LittleEndian

// EventSize returns the bytes that WriteEvents needs for e alone.
func EventSize(e pipeline.Event) int {
	return rowSize + pairAlignment + e.HeaderCount()*rowSize + int(e.Bytes()) + slack
}

// WriteEvents lays out in buffer, which the guest knows by address, as many of b's events
// from up to to as will fit, and returns how many. The first must fit.
func WriteEvents(buffer []byte, address uint32, b *pipeline.Batch, from, to int) (count int) {
	// The table of events comes first, and takes at most a quarter of the spare room.
	rows := min(to-from, 1+(len(buffer)-EventSize(b.At(from)))/(4*rowSize))
	w := writer{buffer, address, rows * rowSize}
	var (
		previous pipeline.Event
		headers  uint64 // the second half of its row
		run      []byte // bodies that lie side by side in the batch, and so take one copy
	)
	for ; count < rows; count++ {
		e := b.At(from + count)
		body, room := e.Body(), len(buffer)-w.next-len(run)
		if count == 0 || !e.SharesHeaders(previous) {
			if EventSize(e)-rowSize > room {
				break
			}
			w.put(run)
			previous, headers, run = e, w.headers(e), nil
		} else if len(body)+slack > room {
			break
		}
		if body == nil {
			w.row(count*rowSize, span(address, missingBody), headers)
			continue
		}
		w.row(count*rowSize, span(address+uint32(w.next+len(run)), uint32(len(body))), headers)
		if len(run) > 0 && start(run)+uintptr(len(run)) == start(body) {
			run = unsafe.Slice(&run[0], len(run)+len(body)) // a batch keeps all its bytes in one array
		} else {
			w.put(run)
			run = body
		}
	}
	w.put(run)
	return count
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

// headers stores e's table of pairs, then their strings, and returns the table's span.
func (w *writer) headers(e pipeline.Event) uint64 {
	at := (w.next + pairAlignment - 1) &^ (pairAlignment - 1)
	table := span(w.address+uint32(at), uint32(e.HeaderCount()))
	w.next = at + e.HeaderCount()*rowSize
	for name, value := range e.Headers() {
		w.row(at, w.put(name), w.put(value))
		at += rowSize
	}
	return table
}

func (w *writer) row(at int, first, second uint64) {
	row := w.buffer[at : at+rowSize]
	le.PutUint64(row, first)
	le.PutUint64(row[8:], second)
}

// span packs a pointer and a length as they lie in memory.
func span(ptr, length uint32) uint64 { return uint64(ptr) | uint64(length)<<32 }
