package main

import (
	"encoding/binary"
	"unsafe"
)

const (
	opDrop = iota + 1
	opFail
	opSetBody
	opRemoveBody
	opSetHeader
	opRemoveHeader
	opRoute
	opEmit
	opCount

	aimed = 0x100
)

type span struct{ ptr, len uint32 }

func (s span) String() string { return unsafe.String((*byte)(unsafe.Pointer(uintptr(s.ptr))), s.len) }

func spanOf(b []byte) span {
	return span{uint32(uintptr(unsafe.Pointer(unsafe.SliceData(b)))), uint32(len(b))}
}

// A row is an event (body, headers) or a pair (name, value).
type row struct{ first, second span }

func rows(table span) []row {
	return unsafe.Slice((*row)(unsafe.Pointer(uintptr(table.ptr))), table.len)
}

var (
	control struct {
		cursor        uint32
		reply         span
		flags, tickMS uint32
	}
	input, reply []byte
	current      uint32
)

//go:wasmexport sluice_abi_v1
func controlBlock() uint32 { return uint32(uintptr(unsafe.Pointer(&control))) }

//go:wasmexport sluice_buffer
func buffer(size uint32) uint32 {
	input = make([]byte, size)
	return spanOf(input).ptr
}

//go:wasmexport sluice_init
func initialize(ptr, count uint32) {
	for _, pair := range rows(span{ptr, count}) {
		params[string([]byte(pair.first.String()))] = string([]byte(pair.second.String()))
	}
	configure()
}

//go:wasmexport sluice_process
func process(ptr, count uint32) {
	reply = reply[:0]
	for i, event := range rows(span{ptr, count}) {
		current = uint32(i)
		if lie, ok := cursorLies[params["cursor"]]; ok {
			control.cursor = lie
		} else {
			control.cursor = current
		}
		handle(event)
	}
}

//go:wasmexport sluice_tick
func tick(last uint32) {
	reply = reply[:0]
	current = 0
	onTick(last)
}

var cursorLies = map[string]uint32{"stuck": 0, "wild": 1 << 31}

func write(op uint16, name, value string) {
	le := binary.LittleEndian
	reply = le.AppendUint32(le.AppendUint16(le.AppendUint16(le.AppendUint32(reply, current), op), uint16(len(name))), uint32(len(value)))
	reply = append(append(reply, name...), value...)
	control.reply = spanOf(reply)
}

//go:wasmimport sluice log
func hostLog(level, ptr, len uint32)

//go:wasmimport sluice now
func hostNow() int64

//go:wasmimport sluice random
func hostRandom(ptr, len uint32)

//go:wasmimport sluice read_file
func hostReadFile(namePtr, nameLen, ptr, len uint32) int64

//go:wasmimport sluice abort
func hostAbort(ptr, len uint32)
