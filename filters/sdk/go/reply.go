package sluice

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

type opcode uint32

const (
	opDrop opcode = iota + 1
	opFail
	opSetBody
	opRemoveBody
	opSetHeader
	opRemoveHeader
	opRoute
	opEmit
	opCount
	opSetField
	opSetFieldText
	opRemoveField

	aimAtEmitted opcode = 0x100
)

const (
	flagSingleInstance = 1 << iota
	flagState
	flagTimers
)

const (
	recordHead = 12
	draftRoom  = 4 << 10 // a draft that outgrows its room allocates, and the reply then grows to fit it
)

// control is the ABI's control block.
type control struct {
	cursor, replyPtr, replyLen, flags, tickMillis uint32
}

// reply holds the records that answer one call from the host. It only grows during a call, so the bytes that put
// returns stay as they are.
type reply struct {
	control
	buffer  []byte // its length is its capacity; the records are buffer[:replyLen]
	emitted uint64 // events emitted so far
}

func (r *reply) reset() {
	r.cursor = 0
	r.replyLen = 0
}

// put adds a record, and returns its copies of name and value, which are not nil.
func (r *reply) put(op opcode, name string, value []byte) (savedName, savedValue []byte) {
	if len(name) > math.MaxUint16 {
		panic("sluice: a path, or the name of a header, channel or counter, is longer than 65535 bytes")
	}
	valueAt := recordHead + len(name)
	size := valueAt + len(value)
	record := r.room(size)[:size:size]
	savedName = record[recordHead:valueAt:valueAt]
	savedValue = record[valueAt:]
	*(*[3]uint32)(unsafe.Pointer(&record[0])) = [3]uint32{r.cursor, uint32(op) | uint32(len(name))<<16, uint32(len(value))}
	if len(name) > wordSize {
		copy(savedName, name)
	} else {
		for i := range len(name) { // quicker than a call
			savedName[i] = name[i]
		}
	}
	if len(value) > 0 && &value[0] != &savedValue[0] { // a draft is in place already
		copy(savedValue, value)
	}
	r.replyLen += uint32(size)
	return savedName, savedValue
}

// draft lets fill write a value in place, where the value of the next record without a name goes.
func (r *reply) draft(fill func([]byte) []byte) []byte {
	before := r.replyLen
	value := fill(r.room(draftRoom)[recordHead:recordHead])
	if r.replyLen != before {
		panic("sluice: an event cannot be edited inside WriteBody or EmitWith")
	}
	return value
}

func (r *reply) emit(body []byte) Emitted {
	r.put(opEmit, "", body)
	r.emitted++
	return Emitted{r, r.emitted}
}

func (r *reply) count(counter string, amount uint64) {
	var value [8]byte
	binary.LittleEndian.PutUint64(value[:], amount)
	r.put(opCount, counter, value[:])
}

func (r *reply) fail(reason string) { r.put(opFail, "", []byte(reason)) }

// room returns the free part of the buffer, which has at least size bytes.
func (r *reply) room(size int) []byte {
	if len(r.buffer)-int(r.replyLen) < size {
		r.grow(size)
	}
	return r.buffer[r.replyLen:]
}

func (r *reply) grow(size int) {
	r.buffer = slices.Grow(r.buffer[:r.replyLen], size+len(r.buffer))
	r.buffer = r.buffer[:cap(r.buffer)]
	r.replyPtr = address(r.buffer)
}

// address is where b lies in a Wasm memory. Go never moves what is on its heap.
func address(b []byte) uint32 { return uint32(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }
