package sluice

import (
	"math"
	"unsafe"
)

const missingBody = math.MaxUint32

// The ABI's input tables.
type (
	span     struct{ ptr, size uint32 }
	pair     struct{ name, value span }
	rawEvent struct{ body, headers span }
)

// input is the buffer that the host writes into. Addresses are read as offsets into it, so a native test can be the
// host.
type input struct {
	buffer []byte
	base   uint32
}

func (in *input) reserve(size uint32) uint32 {
	if int(size) > len(in.buffer) {
		words := make([]uint64, size/8+size/32+1) // words, for their alignment
		in.buffer = unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 8*len(words))
		in.base = address(in.buffer)
	}
	return in.base
}

// bytes is never nil, and leaves append no room to write over the input.
func (in *input) bytes(s span) []byte {
	if s.size == 0 {
		return []byte{}
	}
	return in.buffer[s.ptr-in.base:][:s.size:s.size]
}

func (in *input) pairs(s span) []pair { return table[pair](in, s) }

func table[T pair | rawEvent](in *input, s span) []T {
	if s.size == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&in.buffer[s.ptr-in.base])), s.size)
}

// scratchSize is the least size of a block of scratch memory.
const scratchSize = 16 << 10

// scratch is the memory that the host copies fields and state into. Each event or timer uses it from the start.
type scratch struct {
	block []byte
	used  int
}

// read returns what one of the ABI's reading imports gives, which is nil only if there is no value.
func (s *scratch) read(from func(into *byte, room uint32) int32) []byte {
	for {
		free := s.block[s.used:]
		size := int(from(unsafe.SliceData(free), uint32(len(free))))
		switch {
		case size < 0:
			return nil
		case size == 0:
			return []byte{}
		case size <= len(free):
			s.used += size
			return free[:size:size]
		}
		s.block = make([]byte, max(2*size, scratchSize)) // earlier results keep the old block alive
		s.used = 0
	}
}
