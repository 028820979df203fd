package avro

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/connectors/internal/relay/relaytest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

var rpc = relaytest.Protocol{Source: Source, Sink: Sink}

func TestContract(t *testing.T) { rpc.Contract(t) }

func TestHops(t *testing.T) {
	sourceTLS, sinkTLS := relaytest.MutualTLS(t)
	for _, mode := range []string{"none", "deflate", "deflate_outside_tls"} {
		keys := `compression = "` + mode + `"`
		rpc.Hop(t, keys+sourceTLS, keys+sinkTLS)
		if !strings.Contains(mode, "tls") {
			rpc.Hop(t, keys, keys)
		}
	}
}

// frame returns a frame with one buffer for each part.
func frame(serial uint32, parts ...string) string {
	data := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, serial), uint32(len(parts)))
	for _, part := range parts {
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(part))), part...)
	}
	return string(data)
}

func TestSingleAppendsThatArePipelinedAndSplitAnywhere(t *testing.T) {
	a := listentest.Start(t, Source, "", "")
	handshake := strings.Repeat("c", 16) + "\x00" + string(protocolHash[:]) + "\x00"
	conn := a.Dial(frame(7, handshake, "\x00\x0capp", "end\x00\x02a") + frame(8, "\x00\x0cappend\x02\x02k\x02v\x00\x02b"))
	want := frame(7, "\x00\x00\x00\x02\x02\x12sluice.v1\x00\x00"+"\x00\x00\x00") + frame(8, "\x00\x00\x00")
	got := make([]byte, len(want))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		t.Errorf("the answers are %q: %v", got, err)
	}
	if events := a.Await("out", 2); !slices.Equal(agenttest.Bodies(events), []string{"a", "b"}) || events[1].Headers["k"] != "v" {
		t.Errorf("got %+v", events)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add([]byte(strings.Repeat("c", 16) + "\x00" + strings.Repeat("s", 16) + "\x00\x00\x16appendBatch\x03\x0c\x00\x02a\x00\x02b\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		d := &decoder{rest: data}
		b := pipeline.NewBatch()
		answerHandshake(nil, d)
		eventsMeta := d.meta(metaEvents)
		name := string(d.bytes())
		if err := decodeCall(b, d, name, eventsMeta); err == nil && b.Size().Bytes+int64(b.Len()) > int64(len(data)) {
			t.Errorf("%d bytes became %+v", len(data), b.Size())
		}
	})
}

func FuzzAnswer(f *testing.F) {
	f.Add([]byte(frame(1, "\x00\x00\x00\x00") + frame(2, "\x00\x00\x00")))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := &caller{to: io.Discard, from: bytes.NewReader(data)}
		if c.handshake() == nil {
			_, _ = c.Call(agenttest.Batch(agenttest.Lines("a")...), 0, 1)
		}
		if c.answer.Len() > len(data) {
			t.Errorf("%d bytes became %d", len(data), c.answer.Len())
		}
	})
}
