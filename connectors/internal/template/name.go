package template

import (
	"encoding/binary"
	"encoding/hex"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

const (
	// maxName is the longest escaped value. Two of them fit in a file name of 255 bytes.
	maxName = 120
	// Neither mark is a percent escape, so no value is mistaken for one.
	emptyMark  = "%empty"
	hashMark   = "%~"
	hashDigits = 16
)

// appendName adds value as a part of a file name that is safe on disks and in HDFS. It is never empty, never starts
// with a dot, and differs for different values.
func appendName(dst, value []byte) []byte {
	if len(value) == 0 {
		return append(dst, emptyMark...)
	}
	start := len(dst)
	cut := len(dst)
	for i := 0; i < len(value) && len(dst)-start <= maxName; {
		if len(dst)-start <= maxName-len(hashMark)-hashDigits {
			cut = len(dst)
		}
		r, size := utf8.DecodeRune(value[i:])
		if needsEscape(r) || r == '.' && i == 0 {
			const digits = "0123456789ABCDEF"
			for _, c := range value[i : i+size] {
				dst = append(dst, '%', digits[c>>4], digits[c&15])
			}
		} else {
			dst = append(dst, value[i:i+size]...)
		}
		i += size
	}
	if len(dst)-start <= maxName {
		return dst
	}
	var hash [hashDigits / 2]byte
	binary.BigEndian.PutUint64(hash[:], xxh3.Hash(value))
	return hex.AppendEncode(append(dst[:cut], hashMark...), hash[:])
}

func needsEscape(r rune) bool {
	switch r {
	case '/', '\\', ':', '%', utf8.RuneError:
		return true
	}
	return !unicode.IsPrint(r)
}
