// Package properties reads Java's properties files as Flume does, and keeps the line of each key.
package properties

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/sluice-stream/sluice/pipeline/format"
)

// MaxBytes and maxProperties bound one file.
const (
	MaxBytes      = 1 << 20
	maxProperties = 10_000
)

// Place is a line of a file, or the whole file if Line is 0.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Property is a key and its value, both trimmed.
type Property struct {
	Place
	Key, Value string
	// Raw is the value as it was written, before its escapes were decoded.
	Raw string
}

// Error says why a file cannot be read.
type Error struct {
	Place
	Why string
}

func (e *Error) Error() string { return e.String() + ": " + e.Why }

const blanks = " \t\f"

var (
	lineEnd = regexp.MustCompile(`\r\n|\r|\n`)
	entry   = regexp.MustCompile(`(?s)^((?:\\.|[^\\=: \t\f])*)[ \t\f]*[=:]?(.*)$`)
)

// Parse returns a file's properties in order, repeats included. The text is ISO-8859-1. Its error is an [*Error].
func Parse(file string, text []byte) ([]Property, error) {
	switch {
	case len(text) > MaxBytes:
		return nil, &Error{Place{File: file}, fmt.Sprintf("it is larger than the limit of %d MiB", MaxBytes>>20)}
	case bytes.IndexByte(text, 0) >= 0:
		return nil, &Error{Place{File: file}, "it holds zero bytes, as UTF-16 does; save it as plain text"}
	}
	var all []Property
	lines := lineEnd.Split(string(format.TrimBOM(text)), -1)
	for i := 0; i < len(lines); i++ {
		place := Place{file, i + 1}
		line := strings.TrimLeft(lines[i], blanks)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		var joined strings.Builder
		for continues(line) {
			joined.WriteString(line[:len(line)-1])
			line = ""
			i++
			if i < len(lines) {
				line = strings.TrimLeft(lines[i], blanks)
			}
		}
		parts := entry.FindStringSubmatch(joined.String() + line)
		key, keyOK := decode(parts[1])
		value, valueOK := decode(parts[2])
		if !keyOK || !valueOK {
			return nil, &Error{place, `\u needs four hex digits; write \\ for a backslash`}
		}
		all = append(all, Property{place, key, value, trim(parts[2])})
		if len(all) > maxProperties {
			return nil, &Error{place, fmt.Sprintf("a file may have %d properties", maxProperties)}
		}
	}
	return all, nil
}

func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

// decode turns bytes and escapes into Java's 16-bit characters, and those into text.
func decode(raw string) (text string, ok bool) {
	var units []uint16
	for i := 0; i < len(raw); i++ {
		unit := uint16(raw[i])
		if raw[i] == '\\' && i+1 < len(raw) {
			i++
			switch at := strings.IndexByte("tnrf", raw[i]); {
			case at >= 0:
				unit = uint16("\t\n\r\f"[at])
			case raw[i] != 'u':
				unit = uint16(raw[i])
			case i+4 >= len(raw):
				return "", false
			default:
				n, err := strconv.ParseUint(raw[i+1:i+5], 16, 16)
				if err != nil {
					return "", false
				}
				unit = uint16(n)
				i += 4
			}
		}
		units = append(units, unit)
	}
	return trim(string(utf16.Decode(units))), true
}

// trim works like Java's String.trim, which removes every control character as well as spaces.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }
