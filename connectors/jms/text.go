package jms

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// fromJavaUTF8 turns Java's modified UTF-8, in which ActiveMQ stores and sends text, into UTF-8, in place.
// They differ in NUL and in characters past U+FFFF. Valid UTF-8 has neither form, and so stays as it is.
func fromJavaUTF8(text []byte) []byte {
	plain := text[:0]
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == 0xC0 && bytes.HasPrefix(text[i:], []byte{0xC0, 0x80}):
			plain = append(plain, 0)
			i++
		case c == 0xED && surrogatePair(text[i:]) != utf8.RuneError:
			plain = utf8.AppendRune(plain, surrogatePair(text[i:]))
			i += 5
		default:
			plain = append(plain, c)
		}
	}
	return plain
}

// surrogatePair returns the character that text's first six bytes stand for, or else [utf8.RuneError].
func surrogatePair(text []byte) rune {
	if len(text) < 6 {
		return utf8.RuneError
	}
	return utf16.DecodeRune(surrogate(text), surrogate(text[3:]))
}

func surrogate(text []byte) rune {
	if text[0] != 0xED || text[1]&0xC0 != 0x80 || text[2]&0xC0 != 0x80 {
		return 0
	}
	return 0xD000 | rune(text[1]&0x3F)<<6 | rune(text[2]&0x3F)
}
