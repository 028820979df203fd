package guard

import (
	"encoding/binary"
	"testing"

	w "github.com/sluice-stream/sluice/runtime/internal/wasmtest"
)

func TestConstantsAreFoundInDataAndInOperands(t *testing.T) {
	operand := func(op byte, text string) string {
		var stored [8]byte
		copy(stored[:], text)
		return string(binary.AppendUvarint([]byte{op}, binary.LittleEndian.Uint64(stored[:]))) + w.Drop
	}
	code := operand(opI64Const, "without_") + operand(opI32Const, "time") + operand(opI64Const, "hout_ids") +
		operand(opI32Const, "41") + "\xfd\x0csixteen_letters_" + w.Drop
	constants := ConstantsOf(w.Module{Data: "missesw\x00i\x00d\x00e", Funcs: []w.Func{{Name: "f", Code: code}}}.Bytes())
	for text, want := range map[string]bool{
		"misses": true, "wide": true, "without_time": true, "without_ids": true, "without_41": true, "sixteen_letters_s": true,
		"misses_ann": false, "without_ann": false, "ann_time": false, "41414141": false,
	} {
		if constants.Has(text) != want {
			t.Errorf("%q is found: %v", text, !want)
		}
	}
}

func FuzzConstants(f *testing.F) {
	f.Add(w.Module{Funcs: []w.Func{{Name: "f", Code: "\xfd\x0c\x42"}}}.Bytes(), "name")
	f.Fuzz(func(t *testing.T, wasm []byte, text string) {
		if ConstantsOf(wasm).Has(text) && len(text) > 1 && len(wasm) <= len(header) {
			t.Errorf("an empty module has %q", text)
		}
	})
}
