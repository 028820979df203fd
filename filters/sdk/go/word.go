package sluice

import "unsafe"

// Go has no SIMD for Wasm, and there each call, copy and turn of a loop is costly. So the hot paths work on eight
// bytes at a time, in a word. Like Wasm, they take its first byte to be the lowest.
const (
	wordSize = 8
	ones     = 0x0101010101010101
	lowBits  = 0x7f * ones
	highBits = 0x80 * ones
)

// word is the eight bytes from b[at] on, which the caller has made sure are there. For Wasm, encoding/binary would
// take them one by one.
func word(b []byte, at int) *uint64 {
	return (*uint64)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), at))
}

// marks sets the high bit of each byte of w that is c, and clears all other bits.
func marks(w uint64, c byte) uint64 {
	w ^= uint64(c) * ones
	return ^(w&lowBits + lowBits | w) & highBits
}

// needsEscape reports whether w has a quote, a backslash, a control byte or one that is not ASCII.
func needsEscape(w uint64) bool {
	return (w|(w-' '*ones)|(w^'"'*ones-ones)|(w^'\\'*ones-ones))&highBits != 0
}
