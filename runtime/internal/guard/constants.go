package guard

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Constants holds the literal text in a module. Compilers put a string in the data section, or, if it is short and only
// ever copied, into the operands of the instructions that store it.
type Constants struct {
	data     []byte
	operands map[string]bool // those that are printable ASCII, as they lie in memory
}

// ConstantsOf returns none for a module that is damaged. It does not keep wasm.
func ConstantsOf(wasm []byte) Constants {
	m, err := split(wasm)
	if err != nil {
		return Constants{}
	}
	c := Constants{data: bytes.Clone(m.sections[dataSection].items), operands: map[string]bool{}}
	// The code is searched without decoding it. Mistaking a byte within an instruction for an opcode does no harm,
	// since the bytes after it are still literally in the module.
	code := m.sections[codeSection].items
	for i, op := range code {
		after := code[i+1:]
		switch {
		case op == opI32Const || op == opI64Const:
			number, _ := binary.Uvarint(after) // text makes no negative number
			var stored [8]byte
			binary.LittleEndian.PutUint64(stored[:], number)
			c.add(bytes.TrimRight(stored[:], "\x00"))
		case op == prefixVector && len(after) > 16 && after[0] == opV128Const:
			c.add(after[1:17])
		}
	}
	return c
}

func (c Constants) add(operand []byte) {
	if len(operand) >= 2 && !slices.ContainsFunc(operand, func(b byte) bool { return b < ' ' || b > '~' }) {
		c.operands[string(operand)] = true
	}
}

// Has reports whether text is among the constants, in UTF-8 or in the UTF-16 of AssemblyScript.
func (c Constants) Has(text string) bool {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text) // it replaces bad bytes
	// Linkers leave out the zeros that end a segment.
	wide = strings.TrimSuffix(wide, "\x00")
	return bytes.Contains(c.data, []byte(text)) || bytes.Contains(c.data, []byte(wide)) || c.inOperands(text)
}

// inOperands reports whether operands, which may overlap, make up text. Any module has every operand of one byte and
// many of two by chance, so those may cover only the end of text.
func (c Constants) inOperands(text string) bool {
	covered := 0
	for start := 0; start <= covered; start++ {
		for _, size := range []int{4, 8, 16} {
			if start+size <= len(text) && c.operands[text[start:start+size]] {
				covered = max(covered, start+size)
			}
		}
	}
	rest := text[covered:]
	return len(rest) <= 1 || len(rest) <= 3 && c.operands[rest[:2]]
}
