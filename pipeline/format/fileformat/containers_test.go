package fileformat

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"

	"github.com/sluice-stream/sluice/pipeline"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The HDFS sink's tests have Hadoop read these formats. This one pins their bytes, with the marker shown as "<>".
func TestContainerBytes(t *testing.T) {
	const (
		io  = "org.apache.hadoop.io."
		key = "\x00\x00\x00\x00\x00\x00\x00\x07"
	)
	snappied := func(text string) string {
		return fmt.Sprintf("%c\x00\x00\x00%c\x00\x00\x00%c%c%c%s", len(text)+10, len(text), len(text)+2, len(text), 4*len(text)-4, text)
	}
	for choice, want := range map[[2]string]string{
		{"avro", "none"}: "Obj\x01\x04\x16avro.schema\x8a\x02" + avroSchema + "\x14avro.codec\x08null\x00<>" +
			"\x02\x22\x02\x12timestamp\x027\x00\x04hi<>",
		{"sequence", "none"}: "SEQ\x06\x21" + io + "LongWritable\x22" + io + "BytesWritable\x00\x00\x00\x00\x00\x00<>" +
			"\xff\xff\xff\xff<>\x00\x00\x00\x0e\x00\x00\x00\x08" + key + "\x00\x00\x00\x02hi",
		{"sequence_text", "snappy"}: "SEQ\x06\x21" + io + "LongWritable\x19" + io + "Text\x01\x01\x29" + io + "compress.SnappyCodec\x00\x00\x00\x00<>" +
			"\xff\xff\xff\xff<>\x01" + snappied("\x08") + snappied(key) + snappied("\x03") + snappied("\x02hi"),
	} {
		encoder, err := New(choice[0], choice[1])
		must(t, err)
		e := pipeline.NewBatch().Add([]byte("hi"))
		e.SetHeader("timestamp", []byte("7"))
		record, err := encoder.AppendRecord(nil, e)
		must(t, err)
		block, err := encoder.Block(record, 1)
		must(t, err)
		header := string(encoder.Header())
		if got := strings.ReplaceAll(header+string(block), header[len(header)-16:], "<>"); got != want {
			t.Errorf("%s:\n got %q\nwant %q", choice, got, want)
		}
		if n := testing.AllocsPerRun(10, func() { record, _ = encoder.AppendRecord(record[:0], e) }); n > 0 {
			t.Errorf("%s: %v allocations", choice, n)
		}
	}
}

func TestContainersRefuseWhatTheyCannotHold(t *testing.T) {
	for format, want := range map[string]string{"avro": "not UTF-8", "sequence": `"timestamp"`} {
		encoder, err := New(format, "none")
		must(t, err)
		e := pipeline.NewBatch().Add(nil)
		e.SetHeader("timestamp", []byte("\xff"))
		if _, err := encoder.AppendRecord(nil, e); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestVInt(t *testing.T) {
	for n, want := range map[int]string{0: "00", 127: "7f", 128: "8f80", 255: "8fff", 256: "8e0100", 1 << 24: "8c01000000"} {
		if got := fmt.Sprintf("%x", appendVInt(nil, n)); got != want {
			t.Errorf("%d is %s, want %s", n, got, want)
		}
	}
}

func TestSnappyChunksFitHadoopsBuffer(t *testing.T) {
	want := bytes.Repeat([]byte("a line of text\n"), 40_000)
	framed, err := inChunks(appendSnappy)(nil, want)
	must(t, err)
	var got []byte
	for len(framed) > 0 {
		size := binary.BigEndian.Uint32(framed)
		end := 8 + binary.BigEndian.Uint32(framed[4:])
		chunk, err := snappy.DecodeStrict(nil, framed[8:end])
		must(t, err)
		if len(chunk) != int(size) || snappy.MaxEncodedLen(len(chunk)) > 256<<10 {
			t.Fatalf("a chunk of %d bytes says that it has %d", len(chunk), size)
		}
		got = append(got, chunk...)
		framed = framed[end:]
	}
	if !bytes.Equal(got, want) {
		t.Errorf("read %d bytes of %d, or others", len(got), len(want))
	}
}
