package sluice

import (
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendJSONString appends text as a JSON string, with its quotes. Each byte that is not valid UTF-8 becomes U+FFFD.
func AppendJSONString(dst, text []byte) []byte {
	start := len(dst)
	end := len(dst) + len(text) + len(`""`)
	if end > cap(dst) {
		return appendAnyString(dst, text)
	}
	// Most text is plain, so it is copied as it is tested.
	out := dst[start:end]
	if last := len(text) - wordSize; last >= 0 {
		for at := 0; at < last; at += wordSize {
			w := *word(text, at)
			if needsEscape(w) {
				return appendAnyString(dst, text)
			}
			*word(out, 1+at) = w
		}
		w := *word(text, last)
		if needsEscape(w) {
			return appendAnyString(dst, text)
		}
		*word(out, 1+last) = w
	} else {
		for at, c := range text {
			if !isPlain(c) {
				return appendAnyString(dst, text)
			}
			out[1+at] = c
		}
	}
	out[0] = '"'
	out[len(out)-1] = '"'
	return dst[:end]
}

func appendAnyString(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		plain := plainPrefix(text)
		dst = append(dst, text[:plain]...)
		if plain == len(text) {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRune(text[plain:])
		dst = appendEscaped(dst, r)
		text = text[plain+size:]
	}
}

// plainPrefix returns how many bytes at the start of text are ASCII that needs no escape.
func plainPrefix(text []byte) int {
	n := 0
	for n+wordSize <= len(text) && !needsEscape(*word(text, n)) {
		n += wordSize
	}
	for n < len(text) && isPlain(text[n]) {
		n++
	}
	return n
}

func isPlain(c byte) bool { return c-' ' < utf8.RuneSelf-' ' && c != '"' && c != '\\' }

func appendEscaped(dst []byte, r rune) []byte {
	switch {
	case r == '"' || r == '\\':
		return append(dst, '\\', byte(r))
	case r == '\n':
		return append(dst, `\n`...)
	case r == '\r':
		return append(dst, `\r`...)
	case r == '\t':
		return append(dst, `\t`...)
	case r < ' ':
		return append(dst, '\\', 'u', '0', '0', "01"[r/16], "0123456789abcdef"[r%16])
	}
	return utf8.AppendRune(dst, r)
}

func unescapesTo(content []byte, want string) bool {
	var room [128]byte // on the stack, and enough for real keys
	return string(appendUnescaped(room[:0], content)) == want
}

// appendUnescaped appends what a string's content stands for. A bad escape or a lone surrogate becomes U+FFFD.
func appendUnescaped(dst, content []byte) []byte {
	for len(content) > 0 {
		if content[0] != '\\' {
			dst = append(dst, content[0])
			content = content[1:]
			continue
		}
		r, size := unescape(content)
		dst = utf8.AppendRune(dst, r)
		content = content[size:]
	}
	return dst
}

// unescape returns the character for the escape that text starts with, and the escape's length.
func unescape(text []byte) (r rune, size int) {
	if first, ok := codeUnit(text); ok {
		second, _ := codeUnit(text[6:])
		if both := utf16.DecodeRune(first, second); both != utf8.RuneError {
			return both, 12
		}
		return first, 6
	}
	if len(text) < 2 {
		return utf8.RuneError, 1
	}
	const (
		letters  = `"\/bfnrt`
		meanings = "\"\\/\b\f\n\r\t"
	)
	for i := range len(letters) {
		if text[1] == letters[i] {
			return rune(meanings[i]), 2
		}
	}
	return utf8.RuneError, 2
}

func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
}
