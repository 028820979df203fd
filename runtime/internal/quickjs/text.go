package quickjs

import (
	"bytes"
	"unicode/utf8"
)

// Strings hold bytes without loss. A byte that is not part of valid UTF-8 is the lone surrogate U+DC00 plus its value,
// which no valid text holds. The engine reads and writes a lone surrogate as three bytes, like any other character.

// The layout of a string in the engine's memory.
const (
	stringLength = 0       // a u32 with the flag wide
	wide         = 1 << 31 // it has two bytes for each character
	stringKind   = 4       // a u32 with the bits indirect
	indirect     = 3 << 28 // its characters are elsewhere
	stringData   = 24
)

// NewString returns a string.
func (vm *VM) NewString(text []byte) Value {
	if !utf8.Valid(text) {
		text = escapeBytes(text)
	}
	address := vm.lend(text)
	defer vm.reclaim(address)
	return made(vm.call(&vm.engine.newString, vm.context, address, uint64(len(text))))
}

// Bytes returns the content of a string or a Uint8Array. It is never nil, and is valid until the native returns.
func (vm *VM) Bytes(v Value) []byte {
	if !v.IsString() {
		return vm.ArrayBytes(v)
	}
	if text, ok := vm.plainText(v); ok {
		return text
	}
	address := uint32(vm.call(&vm.engine.toCString, vm.context, uint64(vm.slot), uint64(v), 0))
	if address == 0 {
		panic(errOutOfMemory)
	}
	start := len(vm.arena)
	vm.arena = appendUnescaped(vm.arena, vm.sized(address))
	vm.call(&vm.engine.freeCString, vm.context, uint64(address))
	if vm.arena == nil {
		return []byte{}
	}
	return vm.arena[start:len(vm.arena):len(vm.arena)]
}

// plainText returns the characters of a string where they lie, if they are ASCII. That saves two calls of the engine.
func (vm *VM) plainText(v Value) (text []byte, ok bool) {
	if v.tag() != tagString {
		return nil, false
	}
	header := vm.Memory()[uint32(v):]
	length := le.Uint32(header[stringLength:])
	if length&wide != 0 || le.Uint32(header[stringKind:])&indirect != 0 {
		return nil, false
	}
	text = header[stringData:][:length:length]
	return text, isASCII(text)
}

func isASCII(text []byte) bool {
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= le.Uint64(text)
	}
	for _, b := range text {
		seen |= uint64(b)
	}
	return seen&0x8080808080808080 == 0
}

// ArrayBytes returns the content of a Uint8Array where it lies, so that a native may write to it.
func (vm *VM) ArrayBytes(v Value) []byte {
	address := uint32(vm.call(&vm.engine.getBytes, vm.context, uint64(vm.slot), uint64(v)))
	if address == 0 {
		panic(errType)
	}
	return vm.sized(address)
}

// sized returns the bytes at an address, whose number the engine has just put into the slot.
func (vm *VM) sized(address uint32) []byte {
	memory := vm.Memory()
	size := le.Uint32(memory[vm.slot:])
	return memory[address:][:size:size]
}

const surrogateLead = 0xed

// escapeBytes returns a copy of text with a lone surrogate for each byte that is not UTF-8.
func escapeBytes(text []byte) (escaped []byte) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			escaped = append(escaped, surrogateLead, 0xb0|text[0]>>6, 0xbf&text[0])
		} else {
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return escaped
}

// appendUnescaped undoes escapeBytes. Any other lone surrogate becomes U+FFFD.
func appendUnescaped(out, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, surrogateLead)
		if at < 0 || at+3 > len(text) {
			return append(out, text...)
		}
		out = append(out, text[:at]...)
		switch second := text[at+1]; {
		case second < 0xa0:
			out = append(out, text[at:at+3]...)
		case second&0xfe == 0xb2:
			out = append(out, second<<6|text[at+2]&0x3f)
		default:
			out = utf8.AppendRune(out, utf8.RuneError)
		}
		text = text[at+3:]
	}
}
