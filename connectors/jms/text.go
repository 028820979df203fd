package jms

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// fromJavaUTF8 turns Java's modified UTF-8, in which ActiveMQ stores and sends text, into UTF-8, in place.
// They differ in NUL and in characters past U+FFFF. Valid UTF-8 has neither form, and so stays as it is.
func fromJavaUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	plain := text[:0]
	for len(text) > 0 {
		if r := surrogatePair(text); r != utf8.RuneError {
			plain, text = utf8.AppendRune(plain, r), text[6:]
		} else if bytes.HasPrefix(text, []byte{0xC0, 0x80}) {
			plain, text = append(plain, 0), text[2:]
		} else {
			plain, text = append(plain, text[0]), text[1:]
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
