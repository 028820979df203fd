package guard

import (
	"bytes"
	"math/rand/v2"
	"testing"

	w "github.com/sluice-stream/sluice/runtime/internal/wasmtest"
)

func TestJoinedDataFillsMemoryAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r := newRuntime(t)
	memory := func(wasm []byte) []byte {
		instance, err := r.Instantiate(t.Context(), wasm)
		if err != nil {
			return nil
		}
		content, _ := instance.Memory().Read(0, 1<<16)
		return content
	}
	var joined, refused int
	for range 200 {
		m, _ := split(w.Module{}.Bytes())
		address := int32(random.IntN(1<<16) - 1<<12)
		for i := range 8 {
			if i == 4 {
				address -= 1000 // out of order
			}
			content := bytes.Repeat([]byte{byte(1 + random.IntN(255))}, random.IntN(20))
			m.sections[dataSection].add(appendBytes([]byte("\x00"+w.Const(address)+"\x0b"), content)...)
			address += int32(len(content) + random.IntN(100) - 5) // so that some overlap
		}
		guarded, err := Rewrite(t.Context(), m.join())
		if err != nil {
			t.Fatal(err)
		}
		want := memory(m.join())
		if !bytes.Equal(memory(guarded), want) {
			t.Fatalf("memory differs for the segments %x", m.sections[dataSection].items)
		}
		if after, _ := split(guarded); after.sections[dataSection].number < m.sections[dataSection].number {
			joined++
		} else if want == nil {
			refused++
		}
	}
	if joined == 0 || refused == 0 {
		t.Errorf("%d modules were joined, and %d lay outside their memory", joined, refused)
	}
}
