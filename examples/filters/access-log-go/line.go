package main

import (
	"errors"
	"math/bits"
	"unsafe"
)

// line is the combined log format:
//
//	ip ident user [time] "method path protocol" status bytes "referer" "agent"
type line struct {
	ip, time, method, path, status, bytes, referer, agent []byte
}

var zero = []byte("0")

// parse ignores whatever follows the agent. The error names the first part that is wrong.
func (l *line) parse(rest []byte) error {
	var request []byte
	var ok bool
	if l.ip, rest, ok = cut(rest, ' '); !ok || len(l.ip) == 0 {
		return expected("an address")
	}
	_, rest, _ = cut(rest, '[')
	if l.time, rest, ok = cut(rest, ']'); !ok {
		return expected("a time in brackets")
	}
	if request, rest, ok = quoted(rest); !ok {
		return expected("a quoted request")
	}
	if l.method, request, ok = cut(request, ' '); !ok {
		return expected("a method and a path")
	}
	l.path = withoutProtocol(request)
	if l.status, rest, ok = number(rest); !ok {
		return expected("a status")
	}
	if len(rest) >= 2 && string(rest[:2]) == " -" {
		l.bytes = zero
		rest = rest[2:]
	} else if l.bytes, rest, ok = number(rest); !ok {
		return expected("a byte count")
	}
	if l.referer, rest, ok = quoted(rest); !ok {
		return expected("a quoted referer")
	}
	if l.agent, _, ok = quoted(rest); !ok {
		return expected("a quoted agent")
	}
	return nil
}

func expected(part string) error { return errors.New("not a combined-format line: expected " + part) }

// index returns where the first a or b is, or len(text). In Wasm, bytes.IndexByte takes a byte at a time; this takes
// eight.
func index(text []byte, a, b byte) int {
	const (
		ones     = 0x0101010101010101
		highBits = 0x8080808080808080
	)
	at := 0
	for ; at+8 <= len(text); at += 8 {
		word := *(*uint64)(unsafe.Pointer(&text[at]))
		// A byte that matches becomes zero.
		x := word ^ uint64(a)*ones
		y := word ^ uint64(b)*ones
		if zeros := ((x-ones)&^x | (y-ones)&^y) & highBits; zeros != 0 {
			return at + bits.TrailingZeros64(zeros)/8
		}
	}
	for at < len(text) && text[at] != a && text[at] != b {
		at++
	}
	return at
}

func cut(text []byte, separator byte) (before, after []byte, ok bool) {
	at := index(text, separator, separator)
	if at == len(text) {
		return nil, nil, false
	}
	return text[:at], text[at+1:], true
}

// quoted reads a space and a quoted field, where \" stands for a quote and \\ for a backslash.
func quoted(text []byte) (field, rest []byte, ok bool) {
	if len(text) < 2 || string(text[:2]) != ` "` {
		return nil, nil, false
	}
	text = text[2:]
	if end := index(text, '"', '\\'); end < len(text) && text[end] == '"' {
		return text[:end], text[end+1:], true
	}
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			return field, text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\') {
			i++
		}
		field = append(field, text[i])
	}
	return nil, nil, false
}

// number reads a space and a number, less the leading zeros that JSON forbids.
func number(text []byte) (digits, rest []byte, ok bool) {
	start := 1
	end := 1
	for end < len(text) && text[end] >= '0' && text[end] <= '9' {
		end++
	}
	if end == start || text[0] != ' ' {
		return nil, nil, false
	}
	for start < end-1 && text[start] == '0' {
		start++
	}
	return text[start:end], text[end:], true
}

func withoutProtocol(target []byte) []byte {
	const prefix = " HTTP/"
	version := len("2")
	if len(target) >= 2 && target[len(target)-2] == '.' {
		version = len("1.1")
	}
	if at := len(target) - version - len(prefix); at >= 0 && string(target[at:at+len(prefix)]) == prefix {
		return target[:at]
	}
	return target
}
