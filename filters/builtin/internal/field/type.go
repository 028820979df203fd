package field

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// Type is the JSON type that a parser gives to a piece of text.
type Type uint8

// The types.
const (
	String Type = iota
	Int
	Float
	Bool
)

// typesByName also has the names that Logstash and Elasticsearch use.
var typesByName = map[string]Type{
	"string": String, "keyword": String,
	"int": Int, "integer": Int, "long": Int,
	"float": Float, "double": Float,
	"bool": Bool, "boolean": Bool,
}

// ParseType returns the type of this name, in any letter case.
func ParseType(name string) (Type, error) {
	t, ok := typesByName[strings.ToLower(name)]
	if !ok {
		return String, fmt.Errorf("unknown type %q; use int, float, bool or string", name)
	}
	return t, nil
}

// UnmarshalText lets a type be a config's value.
func (t *Type) UnmarshalText(name []byte) (err error) {
	*t, err = ParseType(string(name))
	return err
}

func (t Type) String() string { return [...]string{"string", "int", "float", "bool"}[t] }

// Append appends text as a JSON value of the type, and reports whether it is one.
//
// For all types but String, blanks around the text do not count, and an empty text or "-", which is how logs say that
// there is no value, becomes null. An Int loses its fraction, and may have any number of digits.
func (t Type) Append(dst, text []byte) (_ []byte, ok bool) {
	if t == String {
		return jsonscan.AppendQuote(dst, text), true
	}
	text = bytes.TrimSpace(text)
	switch {
	case len(text) == 0, string(text) == "-":
		return append(dst, "null"...), true
	case t == Int:
		return appendInt(dst, text)
	case t == Float:
		return appendFloat(dst, text)
	}
	return appendBool(dst, text)
}

func appendInt(dst, text []byte) (_ []byte, ok bool) {
	negative := text[0] == '-'
	unsigned := text
	if negative || text[0] == '+' {
		unsigned = text[1:]
	}
	whole := unsigned[:countDigits(unsigned)]
	fraction := bytes.TrimPrefix(unsigned[len(whole):], []byte("."))
	if len(whole)+len(fraction) == 0 || countDigits(fraction) < len(fraction) {
		return appendOtherInt(dst, text)
	}
	whole = bytes.TrimLeft(whole, "0")
	if len(whole) == 0 {
		return append(dst, '0'), true
	}
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, whole...), true
}

// appendOtherInt reads the rarer spellings, 0x1F and 1.5e3.
func appendOtherInt(dst, text []byte) (_ []byte, ok bool) {
	if bytes.ContainsAny(text, "xX") {
		n, err := strconv.ParseInt(string(text), 0, 64)
		return strconv.AppendInt(dst, n, 10), err == nil
	}
	f, err := strconv.ParseFloat(string(text), 64)
	return strconv.AppendInt(dst, int64(f), 10), err == nil && math.Abs(f) < math.MaxInt64
}

func countDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// appendFloat always writes a fraction, so that a destination that infers types does not take the field for an integer.
func appendFloat(dst, text []byte) (_ []byte, ok bool) {
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return dst, false
	}
	dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
	if f == math.Trunc(f) {
		dst = append(dst, ".0"...)
	}
	return dst, true
}

func appendBool(dst, text []byte) (_ []byte, ok bool) {
	var buffer [len("false")]byte
	if len(text) > len(buffer) {
		return dst, false
	}
	lower := buffer[:len(text)]
	for i, c := range text {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	switch string(lower) {
	case "true", "t", "yes", "y", "on", "1":
		return append(dst, "true"...), true
	case "false", "f", "no", "n", "off", "0":
		return append(dst, "false"...), true
	}
	return dst, false
}
