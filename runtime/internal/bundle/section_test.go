package bundle

import (
	"strings"
	"testing"
)

const (
	emptyModule = "\x00asm\x01\x00\x00\x00"
	packed      = emptyModule + "\x00\x37\x0dsluice.script" + `{"version":1,"code":"c","source_map":"m"}`
)

func TestTheSectionsBytes(t *testing.T) {
	want := Bundle{Code: "c", SourceMap: "m"}
	if got, err := want.Pack([]byte(emptyModule)); string(got) != packed || err != nil {
		t.Errorf("packed as %q, %v", got, err)
	}
	if interpreter, got, err := Unpack([]byte(packed)); string(interpreter) != emptyModule || got != want || err != nil {
		t.Errorf("unpacked as %q, %v, %v", interpreter, got, err)
	}
	if _, _, err := Unpack([]byte(strings.Replace(packed, ":1", ":2", 1))); err == nil {
		t.Error("a later version is accepted")
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(packed)
	f.Add(emptyModule + "\x01\xff\xff\xff\xff\x0f")
	f.Fuzz(func(t *testing.T, wasm string) {
		if interpreter, _, _ := Unpack([]byte(wasm)); !strings.HasPrefix(wasm, string(interpreter)) {
			t.Errorf("the interpreter %q is not the start of the module", interpreter)
		}
	})
}
