package format

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestLines(t *testing.T) {
	b := pipeline.NewBatch()
	b.Add(nil)
	b.Add([]byte{})
	b.Share("host", []byte("a"))
	b.Add([]byte("\"é\"\n<")).SetHeader("n", []byte{})
	b.Add([]byte("\xff")).SetHeader("key", []byte("\xfe"))
	var text, objects []byte
	for e := range b.All() {
		text, objects = AppendText(text, e), AppendJSON(objects, e)
	}
	if string(text) != "\n\n\"é\"\n<\n\xff\n" {
		t.Errorf("text is %q", text)
	}
	const want = `{"headers":{},"body":null}
{"headers":{},"body":""}
{"headers":{"host":"a","n":""},"body":"\"é\"\n<"}
{"headers":{"host":"a"},"headers_base64":{"a2V5":"/g=="},"body_base64":"/w=="}
`
	if string(objects) != want {
		t.Errorf("JSON is\n%s", objects)
	}
	if n := testing.AllocsPerRun(10, func() { objects = AppendJSON(AppendJSON(objects[:0], b.At(2)), b.At(3)) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestFileIsWholeAfterEachBlock(t *testing.T) {
	for compression, open := range map[string]func(io.Reader) (io.Reader, error){
		"none": func(r io.Reader) (io.Reader, error) { return r, nil },
		"gzip": func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"zstd": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	} {
		encoder, err := New("text", compression)
		if err != nil {
			t.Fatal(err)
		}
		var file, want []byte
		for _, count := range []int{1, 50_000, 3} {
			records := bytes.Repeat([]byte("line\n"), count)
			block, err := encoder.Block(records, count)
			if err != nil {
				t.Fatal(err)
			}
			file, want = append(file, block...), append(want, records...)
			r, err := open(bytes.NewReader(file))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s: read %d bytes of %d: %v", compression, len(got), len(want), err)
			}
		}
	}
}

func FuzzJSONLosesNothing(f *testing.F) {
	f.Add("name", "value", "body\x00\u2028")
	f.Add("\xff", "", "\xed\xa0\x80")
	f.Fuzz(func(t *testing.T, name, value, body string) {
		e := pipeline.NewBatch().Add([]byte(body))
		e.SetHeader(name, []byte(value))
		line := AppendJSON(nil, e)
		var got struct {
			Headers    map[string]string
			RawHeaders map[string][]byte `json:"headers_base64"`
			Body       string
			RawBody    []byte `json:"body_base64"`
		}
		if err := json.Unmarshal(line, &got); err != nil || bytes.IndexByte(line, '\n') != len(line)-1 {
			t.Fatalf("%q: %v", line, err)
		}
		gotValue, found := got.Headers[name]
		if !found {
			raw, foundRaw := got.RawHeaders[base64.StdEncoding.EncodeToString([]byte(name))]
			gotValue, found = string(raw), foundRaw
		}
		if !found || gotValue != value || got.Body+string(got.RawBody) != body {
			t.Errorf("%q: %q = %q, %q", line, name, value, body)
		}
	})
}
