package thrift

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"runtime"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/relay/relaytest"
	"github.com/sluice-stream/sluice/pipeline"
)

var rpc = relaytest.Protocol{Source: Source, Sink: Sink}

func TestContract(t *testing.T) { rpc.Contract(t) }

func TestHops(t *testing.T) {
	sourceTLS, sinkTLS := relaytest.MutualTLS(t)
	rpc.Hop(t, sourceTLS, sinkTLS)
	rpc.Hop(t, `protocol = "binary"`, `protocol = "binary"`)
}

func FuzzCall(f *testing.F) {
	f.Add([]byte("\x1c\x1b\x01\x88\x01k\x01v\x18\x01a\x00\x00"), false)
	f.Add([]byte("\x1c\x28\xff\xff\xff\x7f"), false)                // a body that claims 256 MiB
	f.Add([]byte("\x0c\x00\x01\x0b\x00\x02\x10\x00\x00\x00"), true) // and in the other protocol
	f.Fuzz(func(t *testing.T, data []byte, binary bool) {
		d := dialect{map[bool]string{true: "binary", false: "compact"}[binary]}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		b := pipeline.NewBatch()
		err := decodeCall(b, d.over(bytes.NewBuffer(data)))
		_, _ = (&caller{dialect: d}).decodeAnswer(d.over(bytes.NewBuffer(data)))
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > uint64(32<<20+1000*len(data)) || err == nil && b.Len() > len(data) {
			t.Errorf("%d bytes took %d, and became %d events", len(data), after.TotalAlloc-before.TotalAlloc, b.Len())
		}
	})
}

func TestAnEventWithTooManyHeadersFailsAloneAndKeepsThem(t *testing.T) {
	const count = pipeline.MaxHeaders + 1
	call := binary.AppendUvarint([]byte("\x19\x2c\x1b"), count)
	call = append(call, 0x88)
	for i := range count {
		call = fmt.Appendf(call, "\x04%04d\x01&", i)
	}
	call = append(call, "\x18\x01a\x00"+"\x28\x01b\x00"+"\x00"...)
	b := pipeline.NewBatch()
	if err := decodeCall(b, dialect{}.over(bytes.NewBuffer(call))); err != nil {
		t.Fatal(err)
	}
	failures := b.Failures()
	if len(failures) != 1 || b.Len() != 1 {
		t.Fatalf("%d events failed, and %d did not", len(failures), b.Len())
	}
	if got := failures[0].Event.Header("overflow_headers"); string(got) != "1024=%26&1023=%26" {
		t.Errorf("the last headers are %q", got)
	}
}
