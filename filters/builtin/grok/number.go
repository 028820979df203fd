package grok

import (
	"bytes"

	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
)

// convertible returns the part of a capture to convert, and the type that it gets.
//
// As in Ruby, a number is what the text starts with, so 12.5 and 12ms are both the int 12. Where Ruby would make up a
// zero, the text stays a string, unless it says that there is no value.
func convertible(text []byte, as field.Type) ([]byte, field.Type) {
	if as != field.Int && as != field.Float {
		return text, as
	}
	trimmed := bytes.TrimSpace(text)
	number := leadingNumber(trimmed, as)
	switch {
	case bytes.IndexByte(number, '_') >= 0:
		return bytes.ReplaceAll(number, []byte("_"), nil), as
	case len(number) > 0:
		return number, as
	case len(trimmed) == 0, string(trimmed) == "-":
		return nil, as
	}
	return text, field.String
}

// leadingNumber returns the number that text starts with, or nil.
func leadingNumber(text []byte, as field.Type) []byte {
	start := skipSign(text, 0)
	end := skipDigits(text, start)
	if end < len(text) && text[end] == '.' && isDigit(text, end+1) {
		end = skipDigits(text, end+1)
	}
	if end == start {
		return nil
	}
	if as == field.Float && end < len(text) && (text[end] == 'e' || text[end] == 'E') {
		if exponent := skipSign(text, end+1); isDigit(text, exponent) {
			end = skipDigits(text, exponent)
		}
	}
	return text[:end]
}

func skipSign(text []byte, at int) int {
	if at < len(text) && (text[at] == '+' || text[at] == '-') {
		return at + 1
	}
	return at
}

// skipDigits also skips a single _ between two digits.
func skipDigits(text []byte, at int) int {
	for isDigit(text, at) {
		at++
		if isDigit(text, at+1) && text[at] == '_' {
			at++
		}
	}
	return at
}

func isDigit(text []byte, at int) bool { return at < len(text) && '0' <= text[at] && text[at] <= '9' }
