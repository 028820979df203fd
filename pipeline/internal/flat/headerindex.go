package flat

import (
	"slices"
	"unsafe"
)

// A scan is quicker than an index for a few headers, and for a few edits.
const (
	indexFromHeaders = 16
	indexFromEdits   = 8
)

// headerIndex finds names among the headers that are being edited, at the end of a batch's table. It keeps the cost
// of many edits to one event linear in their number.
type headerIndex struct {
	edits int
	built bool
	// Each name has a serial number, which a removal before it does not change. serials lists them in the headers' order.
	serialOf map[string]int32
	serials  []int32
	next     int32
}

// reset readies the index for another list of headers.
func (x *headerIndex) reset() {
	x.edits = 0
	x.built = false
}

// noteEdit builds the index once it pays. list is the headers that are being edited.
func (x *headerIndex) noteEdit(b *Batch, list []header) {
	x.edits++
	if x.built || x.edits < indexFromEdits || len(list) < indexFromHeaders {
		return
	}
	if x.serialOf == nil {
		x.serialOf = map[string]int32{}
	}
	clear(x.serialOf)
	x.serials = x.serials[:0]
	x.next = 0
	x.built = true
	for _, h := range list {
		x.add(b.bytes(h.name))
	}
}

// find returns the place of a name, or -1. The index must be built.
func (x *headerIndex) find(name string) int {
	serial, ok := x.serialOf[name]
	if !ok {
		return -1
	}
	i, _ := slices.BinarySearch(x.serials, serial)
	return i
}

// add notes a new last header. name must be a batch's bytes, which never change.
func (x *headerIndex) add(name []byte) {
	if x.built {
		x.serialOf[unsafe.String(unsafe.SliceData(name), len(name))] = x.next
		x.serials = append(x.serials, x.next)
		x.next++
	}
}

// remove notes that the header at place i is gone.
func (x *headerIndex) remove(name string, i int) {
	if x.built {
		delete(x.serialOf, name)
		x.serials = slices.Delete(x.serials, i, i+1)
	}
}
