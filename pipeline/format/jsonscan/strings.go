package jsonscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendQuote appends text as a JSON string, with only the escapes that JSON needs. Each byte that is not UTF-8
// becomes U+FFFD, so a caller that must lose nothing checks text first.
func AppendQuote(dst, text []byte) []byte {
	dst = slices.Grow(dst, len(text)+2)
	dst = append(dst, '"')
	copied := 0
	for i := skipPlainASCII(text, 0); i < len(text); i = skipPlainASCII(text, i) {
		r, size := utf8.DecodeRune(text[i:])
		if size == 1 { // a special character, or a byte that is not UTF-8
			dst = append(dst, text[copied:i]...)
			dst = appendEscape(dst, r)
			copied = i + 1
		}
		i += size
	}
	dst = append(dst, text[copied:]...)
	return append(dst, '"')
}

// skipPlainASCII skips the ASCII characters that need no escape.
func skipPlainASCII(text []byte, i int) int {
	if i < len(text) && text[i] >= utf8.RuneSelf {
		return i
	}
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i : i+8])
		if stops := specialBytes(word) | word&highBits; stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
	}
	for ; i < len(text); i++ {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			break
		}
	}
	return i
}

func appendEscape(dst []byte, r rune) []byte {
	switch r {
	case utf8.RuneError:
		return utf8.AppendRune(dst, r)
	case '"', '\\':
		return append(dst, '\\', byte(r))
	case '\b':
		return append(dst, `\b`...)
	case '\f':
		return append(dst, `\f`...)
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '\t':
		return append(dst, `\t`...)
	}
	const hex = "0123456789abcdef"
	return append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&0xf])
}

// AppendUnquote appends the text of a string that the scanner has passed, as UTF-8. Half of a surrogate pair, and each
// byte that is not UTF-8, becomes U+FFFD, and then exact is false.
func AppendUnquote(dst, quoted []byte) (_ []byte, exact bool) {
	start := len(dst)
	dst, exact = AppendUnescape(dst, quoted)
	if utf8.Valid(dst[start:]) {
		return dst, exact
	}
	return append(dst[:start], ReplaceInvalidUTF8(dst[start:])...), false
}

// ReplaceInvalidUTF8 returns a copy of text in which each byte that is not UTF-8 is U+FFFD, as in [AppendQuote].
func ReplaceInvalidUTF8(text []byte) []byte { return bytes.Map(func(r rune) rune { return r }, text) }

// AppendUnescape is like [AppendUnquote], but copies bytes that are not UTF-8 as they are.
func AppendUnescape(dst, quoted []byte) (_ []byte, exact bool) {
	rest := quoted[1 : len(quoted)-1]
	exact = true
	for {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			return append(dst, rest...), exact
		}
		r, size := decodeEscape(rest[i:])
		if utf16.IsSurrogate(r) {
			exact = false
		}
		dst = append(dst, rest[:i]...)
		dst = utf8.AppendRune(dst, r)
		rest = rest[i+size:]
	}
}

// unescapesTo reports whether the content of a string, without its quotes, stands for text.
func unescapesTo(content []byte, text string) bool {
	var buffer [utf8.UTFMax]byte
	for len(content) > 0 {
		next := content[:1]
		size := 1
		if content[0] == '\\' {
			var r rune
			r, size = decodeEscape(content)
			next = utf8.AppendRune(buffer[:0], r)
		}
		if len(text) < len(next) || text[:len(next)] != string(next) {
			return false
		}
		content = content[size:]
		text = text[len(next):]
	}
	return text == ""
}

// decodeEscape reads the valid escape that text starts with. Half of a surrogate pair is returned as it is.
func decodeEscape(text []byte) (r rune, size int) {
	switch text[1] {
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	case 'u':
		r = decodeHex(text[2:6])
		if utf16.IsSurrogate(r) && bytes.HasPrefix(text[6:], []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, decodeHex(text[8:12])); pair != utf8.RuneError {
				return pair, 12
			}
		}
		return r, 6
	}
	return rune(text[1]), 2
}

func decodeHex(digits []byte) rune {
	n, _ := strconv.ParseUint(string(digits), 16, 16) // the scanner has checked them
	return rune(n)
}
