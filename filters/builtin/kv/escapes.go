package kv

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// appendUnescaped appends the content of a quoted text, with the escapes of Go and JSON. If it has any other escape, or
// starts as "C:\new" does, its writer did not escape backslashes, and only those before quotes are dropped.
func appendUnescaped(dst, text []byte) []byte {
	if startsLikeWindowsPath(text) {
		return appendWithPlainQuotes(dst, text)
	}
	start := len(dst)
	for rest := text; ; {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			return append(dst, rest...)
		}
		var length int
		dst, length = appendEscape(append(dst, rest[:i]...), rest[i:])
		if length == 0 {
			return appendWithPlainQuotes(dst[:start], text)
		}
		rest = rest[i+length:]
	}
}

// startsLikeWindowsPath looks for a drive letter, a colon and a backslash that is not doubled.
func startsLikeWindowsPath(text []byte) bool {
	if len(text) < len(`C:\`) || string(text[1:3]) != `:\` {
		return false
	}
	isLetter := 'A' <= text[0] && text[0] <= 'Z' || 'a' <= text[0] && text[0] <= 'z'
	return isLetter && !bytes.HasPrefix(text[3:], []byte(`\`))
}

const (
	// utf16Escape is the length of \uXXXX, and longestEscape that of \UXXXXXXXX.
	utf16Escape   = 6
	longestEscape = 10
)

// appendEscape decodes the escape that text starts with, and returns its length, or 0 if it is none.
func appendEscape(dst, text []byte) (_ []byte, length int) {
	if len(text) > 1 && (isQuote(text[1]) || text[1] == '/') {
		return append(dst, text[1]), 2
	}
	if high, ok := utf16Unit(text); ok && utf16.IsSurrogate(high) {
		low, _ := utf16Unit(text[utf16Escape:])
		r := utf16.DecodeRune(high, low)
		if r == utf8.RuneError {
			return utf8.AppendRune(dst, r), utf16Escape
		}
		return utf8.AppendRune(dst, r), 2 * utf16Escape
	}
	escape := string(text[:min(len(text), longestEscape)])
	r, isRune, tail, err := strconv.UnquoteChar(escape, 0)
	switch {
	case err != nil:
		return dst, 0
	case isRune:
		return utf8.AppendRune(dst, r), len(escape) - len(tail)
	}
	return append(dst, byte(r)), len(escape) - len(tail)
}

// utf16Unit decodes the \uXXXX that text starts with.
func utf16Unit(text []byte) (_ rune, ok bool) {
	if len(text) < utf16Escape || string(text[:2]) != `\u` {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:utf16Escape])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

func appendWithPlainQuotes(dst, text []byte) []byte {
	for i, c := range text {
		if c != '\\' || i+1 == len(text) || !isQuote(text[i+1]) {
			dst = append(dst, c)
		}
	}
	return dst
}

// appendURLDecoded decodes + and %XX. Unlike net/url, it keeps a stray % and decodes the rest, as browsers do.
func appendURLDecoded(dst, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '+' {
			c = ' '
		}
		if c == '%' && i+2 < len(text) {
			if decoded, err := hex.AppendDecode(dst, text[i+1:i+3]); err == nil {
				dst = decoded
				i += 2
				continue
			}
		}
		dst = append(dst, c)
	}
	return dst
}

func appendLower(dst, text []byte) []byte {
	for _, r := range string(text) {
		dst = utf8.AppendRune(dst, unicode.ToLower(r))
	}
	return dst
}
