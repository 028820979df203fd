// Package wasmtest encodes tiny modules for tests, of kinds that no compiler would write.
package wasmtest

import (
	"encoding/binary"
	"slices"
)

// A Module is a tiny module with one page of exported memory.
type Module struct {
	Imports []Import
	Funcs   []Func // numbered after the imports
	Pages   int    // of memory, beyond the first
	Table   bool   // adds an empty table with no maximum
	Data    string // at address 0
	Start   string // the name of the start function
}

// An Import is a function from the host, whose parameters and results are all i32.
type Import struct {
	Module, Name    string
	Params, Results int
}

// A Func is an exported function, whose parameters and results are all i32.
type Func struct {
	Name            string
	Params, Results int
	Code            string // without the final end
}

// Instructions, to be joined with +.
const (
	Unreachable = "\x00"
	Drop        = "\x1a"
	Add         = "\x6a"
	Store       = "\x36\x00\x00"
	MemoryFill  = "\xfc\x0b\x00"
	MemoryCopy  = "\xfc\x0a\x00\x00"
	NullFunc    = "\xd0\x70"
	TableGrow   = "\xfc\x0f\x00"
)

// Const pushes an i32.
func Const(v int32) string {
	return string([]byte{0x41, byte(v) | 0x80, byte(v>>7) | 0x80, byte(v>>14) | 0x80, byte(v>>21) | 0x80, byte(v>>28) & 0x7f})
}

// Param pushes a parameter.
func Param(index int) string { return "\x20" + number(index) }

// Call calls a function.
func Call(index int) string { return "\x10" + number(index) }

// TailCall returns what a function returns, using no stack.
func TailCall(index int) string { return "\x12" + number(index) }

// Forever repeats code.
func Forever(code string) string { return "\x03\x40" + code + "\x0c\x00\x0b" }

// Bytes encodes the module.
func (m Module) Bytes() []byte {
	var types, imports, funcs, tables, bodies []string
	var start string
	exports := []string{sized("memory") + "\x02\x00"}
	for _, f := range m.Imports {
		imports = append(imports, sized(f.Module)+sized(f.Name)+"\x00"+number(len(types)))
		types = append(types, signature(f.Params, f.Results))
	}
	for _, f := range m.Funcs {
		index := number(len(types))
		types = append(types, signature(f.Params, f.Results))
		funcs = append(funcs, index)
		exports = append(exports, sized(f.Name)+"\x00"+index)
		bodies = append(bodies, sized("\x00"+f.Code+"\x0b"))
		if f.Name == m.Start {
			start = "\x08" + sized(index)
		}
	}
	if m.Table {
		tables = []string{"\x70\x00\x00"}
	}
	return []byte("\x00asm\x01\x00\x00\x00" + section(1, types...) + section(2, imports...) + section(3, funcs...) +
		section(4, tables...) + section(5, "\x00"+number(1+m.Pages)) + section(7, exports...) + start +
		section(10, bodies...) + section(11, "\x00"+Const(0)+"\x0b"+sized(m.Data)))
}

func number(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }

func sized(s string) string { return number(len(s)) + s }

func signature(params, results int) string {
	i32s := func(n int) string { return sized(string(slices.Repeat([]byte{0x7f}, n))) }
	return "\x60" + i32s(params) + i32s(results)
}

func section(id int, items ...string) string {
	content := number(len(items))
	for _, item := range items {
		content += item
	}
	return number(id) + sized(content)
}
