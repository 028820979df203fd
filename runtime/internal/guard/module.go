package guard

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

const (
	magic  = "\x00asm"
	header = magic + "\x01\x00\x00\x00"
)

// Section ids.
const (
	customSection = iota
	typeSection
	importSection
	functionSection
	tableSection
	memorySection
	globalSection
	exportSection
	startSection
	elementSection
	codeSection
	dataSection
	dataCountSection
	tagSection
)

// Kinds of import and export.
const (
	kindFunction = iota
	kindTable
	kindMemory
	kindGlobal
)

const (
	typeI32      = 0x7f
	typeFunction = 0x60
	typeNone     = 0x40
)

var sectionOrder = []int{
	typeSection, importSection, functionSection, tableSection, memorySection, globalSection,
	exportSection, startSection, elementSection, dataCountSection, codeSection, dataSection,
}

// A section is a number, nearly always a count, and the items that follow it.
type section struct {
	present bool
	number  uint32
	items   []byte
}

func (s *section) add(item ...byte) {
	s.present = true
	s.number++
	s.items = slices.Concat(s.items, item) // a copy: items may lie in the caller's module
}

// each calls read once for each item, and expects it to use them up.
func (s *section) each(read func(*reader)) error {
	r := &reader{data: s.items}
	for i := uint32(0); i < s.number && r.err == nil; i++ {
		read(r)
	}
	return r.finish()
}

// A module is a binary split into sections. Of the custom ones it keeps only the
// names, because the rest (DWARF, hints) hold code offsets that rewriting moves.
type module struct {
	sections [tagSection]section
	names    []byte
}

func unsupported(what string) error {
	return fmt.Errorf("the module uses %s, which Sluice does not support; build it for WebAssembly 2.0", what)
}

func split(wasm []byte) (*module, error) {
	if !bytes.HasPrefix(wasm, []byte(magic)) {
		return nil, errors.New(`not a WebAssembly module; name the .wasm file that "sluice filter build" writes`)
	}
	if !bytes.HasPrefix(wasm, []byte(header)) {
		return nil, errors.New("not a core WebAssembly module; if it is a component, build for wasip1 instead of wasip2")
	}
	m := &module{}
	r := &reader{data: wasm, pos: len(header)}
	for r.more() {
		id := r.byte()
		content := &reader{data: r.bytes()}
		switch {
		case id == customSection:
			if string(content.bytes()) == "name" {
				m.names = content.data
				readNames(content)
			}
		case id == tagSection:
			r.fail(unsupported("exception handling"))
		case id > tagSection || m.sections[id].present:
			r.fail(errDamaged)
		case id == startSection || id == dataCountSection:
			m.sections[id] = section{present: true, number: content.u32()}
		default:
			count := uint32(content.count())
			m.sections[id] = section{present: true, number: count, items: content.rest()}
		}
		r.fail(content.err)
	}
	return m, r.err
}

func (m *module) join() []byte {
	out := []byte(header)
	for _, id := range sectionOrder {
		if s := m.sections[id]; s.present {
			out = appendBytes(append(out, byte(id)), append(appendU32(nil, s.number), s.items...))
		}
	}
	if m.names != nil {
		out = appendBytes(append(out, customSection), m.names)
	}
	return out
}

// imported counts the imports of each kind.
func (m *module) imported() (counts [kindGlobal + 1]uint32, err error) {
	err = m.sections[importSection].each(func(r *reader) {
		r.bytes() // module
		r.bytes() // name
		kind := r.byte()
		switch kind {
		case kindFunction:
			r.u32()
		case kindTable:
			r.byte()
			r.limits()
		case kindMemory:
			r.limits()
		case kindGlobal:
			r.skip(2)
		default:
			r.fail(unsupported("exception handling"))
			return
		}
		counts[kind]++
	})
	return counts, err
}

// paramCounts returns how many parameters each of the module's own functions has.
func (m *module) paramCounts() ([]uint32, error) {
	var byType, byFunction []uint32
	err := m.sections[typeSection].each(func(r *reader) {
		if r.byte() != typeFunction {
			r.fail(unsupported("garbage-collected types"))
		}
		byType = append(byType, uint32(len(r.bytes())))
		r.bytes() // results
	})
	if err != nil {
		return nil, err
	}
	err = m.sections[functionSection].each(func(r *reader) {
		if index := r.u32(); index < uint32(len(byType)) {
			byFunction = append(byFunction, byType[index])
		} else {
			r.fail(errDamaged)
		}
	})
	return byFunction, err
}
