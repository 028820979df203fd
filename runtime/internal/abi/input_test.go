package abi

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

func randomBatch(random *rand.Rand) *pipeline.Batch {
	text := func() []byte { return fmt.Appendf([]byte{}, "%x", random.Uint64())[:random.IntN(8)] }
	b := pipeline.NewBatch()
	for range 1 + random.IntN(40) {
		e := b.Add(text())
		switch random.IntN(10) {
		case 0:
			b.Share(string(text()), text())
		case 1:
			e.SetHeader(string(text()), text())
		case 2:
			e.SetBody(nil)
		case 3:
			b.At(random.IntN(b.Len())).SetBody(text())
		}
	}
	return b
}

func TestEventsReadBackAsTheyWere(t *testing.T) {
	const address = 4096
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		b := randomBatch(random)
		from := random.IntN(b.Len())
		memory := make([]byte, address+EventSize(b.At(from))+random.IntN(3)*random.IntN(500))
		count := WriteEvents(memory[address:], address, b, from, b.Len())
		if count == 0 {
			t.Fatal("no event fitted")
		}
		read := func(at uint32) []byte {
			ptr := le.Uint32(memory[at:])
			length := le.Uint32(memory[at+4:])
			if length == missingBody {
				return nil
			}
			return memory[ptr : ptr+length+slack][:length]
		}
		for i := range count {
			e := b.At(from + i)
			row := uint32(address + i*rowSize)
			var got, want strings.Builder
			for name, value := range e.Headers() {
				fmt.Fprintf(&want, "%s=%s ", name, value)
			}
			for n := range le.Uint32(memory[row+12:]) {
				pair := le.Uint32(memory[row+8:]) + n*rowSize
				if pair%4 != 0 {
					t.Fatalf("a pair lies at %d", pair)
				}
				fmt.Fprintf(&got, "%s=%s ", read(pair), read(pair+8))
			}
			if body := read(row); !bytes.Equal(body, e.Body()) || (body == nil) != (e.Body() == nil) || got.String() != want.String() {
				t.Fatalf("got %q with %s, want %q with %s", body, &got, e.Body(), &want)
			}
		}
	}
}
