package format

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

// encode adds e's record in the format of this name to dst.
func encode(t *testing.T, name string, dst []byte, e pipeline.Event) []byte {
	encoder, err := NewEncoder(name, Options{})
	if err != nil {
		t.Fatal(err)
	}
	dst, err = encoder.AppendRecord(dst, e)
	if err != nil {
		t.Fatal(err)
	}
	return dst
}

func TestLines(t *testing.T) {
	b := pipeline.NewBatch()
	b.Add(nil)
	b.Add([]byte{})
	b.Share("host", []byte("a"))
	b.Add([]byte("\"é\"\n<")).SetHeader("n", []byte{})
	b.Add([]byte("\xff")).SetHeader("key", []byte("\xfe"))
	var text, objects []byte
	for e := range b.All() {
		text = encode(t, "text", text, e)
		objects = encode(t, "json", objects, e)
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
	n := testing.AllocsPerRun(10, func() {
		objects = encode(t, "json", objects[:0], b.At(2))
		objects = encode(t, "json", objects, b.At(3))
	})
	if n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestUnknownNames(t *testing.T) {
	if _, err := NewEncoder("flume_json", Options{}); err == nil {
		t.Error("a format that is only read has an encoder")
	}
	if _, err := NewDecoder("", Options{}); err == nil {
		t.Error("the empty name has a decoder")
	}
}

func TestDecoders(t *testing.T) {
	for _, c := range []struct {
		name, record, body string
		fault              error
	}{
		{"raw", "a\xff", "a\xff", nil},
		{"json_value", ` [1] `, ` [1] `, nil},
		{"json_value", `[1] 2`, "", errNotJSON},
		{"json_value", "\"\xff\"", "", errNotJSON},
		{"flume_json", `{"body":"a\n"}`, "a\n", nil},
		{"flume_json", `{"body":"a"`, "a", errNotJSON},
		{"flume_json", ``, "", errNotObject},
	} {
		decoder, err := NewDecoder(c.name, Options{})
		if err != nil {
			t.Fatal(err)
		}
		e := pipeline.NewBatch().Add(nil)
		err = decoder.DecodeRecord(e, []byte(c.record))
		if !errors.Is(err, c.fault) || string(e.Body()) != c.body {
			t.Errorf("%s reads %q as %q, %v", c.name, c.record, e.Body(), err)
		}
	}
}

func FuzzJSONLosesNothing(f *testing.F) {
	f.Add("name", "value", "body\x00\u2028")
	f.Add("\xff", "", "\xed\xa0\x80")
	f.Fuzz(func(t *testing.T, name, value, body string) {
		e := pipeline.NewBatch().Add([]byte(body))
		e.SetHeader(name, []byte(value))
		line := encode(t, "json", nil, e)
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
			gotValue = string(raw)
			found = foundRaw
		}
		if !found || gotValue != value || got.Body+string(got.RawBody) != body {
			t.Errorf("%q: %q = %q, %q", line, name, value, body)
		}
	})
}
