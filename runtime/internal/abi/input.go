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

// WriteEvents writes b's events, from index from up to to, into buffer, for as long as they fit. It returns how many it
// wrote. The first must fit. address is where buffer lies in the guest's memory.
func WriteEvents(buffer []byte, address uint32, b *pipeline.Batch, from, to int) (count int) {
	// The table of events comes first, and takes at most a quarter of the spare room.
	rows := min(to-from, 1+(len(buffer)-EventSize(b.At(from)))/(4*rowSize))
	w := writer{buffer, address, rows * rowSize}
	var previous pipeline.Event
	var headers uint64 // the span of previous's headers, which is the second half of its row
	for count < rows {
		e := b.At(from + count)
		body := e.Body()
		room := len(buffer) - w.next
		if count == 0 || !e.SharesHeaders(previous) {
			if EventSize(e)-rowSize > room {
				break
			}
			previous = e
			headers = w.headers(e)
		} else if len(body)+slack > room {
			break
		}
		if body == nil {
			w.row(count*rowSize, span(address, missingBody), headers)
			count++
			continue
		}
		w.row(count*rowSize, span(address+uint32(w.next), uint32(len(body))), headers)
		count++
		if len(body) > 0 {
			n, size := w.extend(buffer[count*rowSize:rows*rowSize], b, from+count, headers)
			body = unsafe.Slice(&body[0], size) // a batch keeps all its bytes in one array
			count += n
		}
		w.put(body)
	}
	return count
}

// extend finds the events that can be copied in one piece with event next-1: those from next on that share its headers,
// and whose bodies directly follow its body in the batch. It writes their rows to table, and returns their number and
// the total size of the bodies, including that of event next-1.
func (w *writer) extend(table []byte, b *pipeline.Batch, next int, headers uint64) (count, size int) {
	first := b.At(next - 1)
	origin := start(first.Body())
	size = len(first.Body())
	address := w.address + uint32(w.next)
	room := len(w.buffer) - w.next - slack
	for ; len(table) >= rowSize; table, count = table[rowSize:], count+1 {
		e := b.At(next + count)
		body := e.Body()
		if start(body) != origin+uintptr(size) || size+len(body) > room || !e.SharesHeaders(first) {
			break
		}
		le.PutUint64(table, span(address+uint32(size), uint32(len(body))))
		le.PutUint64(table[8:], headers)
		size += len(body)
	}
	return count, size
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

// Write writes the params into buffer. address is where buffer lies in the guest's memory.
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
