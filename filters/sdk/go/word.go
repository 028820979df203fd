package sluice

import "unsafe"

// Go has no SIMD for Wasm, and calls, copies and loop iterations are costly there. So the hot paths work on a word of
// eight bytes at a time. Like Wasm, they are little-endian.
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

// matchBytes sets the high bit of each byte of w that is c, and clears all other bits.
func matchBytes(w uint64, c byte) uint64 {
	w ^= uint64(c) * ones
	return ^(w&lowBits + lowBits | w) & highBits
}

// needsEscape reports whether w has a quote, a backslash, a control byte or one that is not ASCII.
func needsEscape(w uint64) bool {
	return (w|(w-' '*ones)|(w^'"'*ones-ones)|(w^'\\'*ones-ones))&highBits != 0
}
