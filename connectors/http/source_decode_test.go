package http

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func decoded(format func(*decoder, io.Reader) error, r io.Reader) ([]agenttest.Event, error) {
	b := pipeline.NewBatch()
	defer b.Release()
	if err := format(&decoder{batch: b, maxEventSize: 64 << 10}, r); err != nil {
		return nil, err
	}
	events := agenttest.EventsOf(b)
	for i := range events {
		events[i].ID = pipeline.ID{}
	}
	return events, nil
}

const looseArray = ` [{"body": "a\n\u00e9", "headers": {"k": "v", "n": 1.5, "b": true, "gone": null}},
	{}, {"body": null, "headers": null}, {"charset": {"x": [1]}, "body": 7}] `

func TestSourceReadsArraysAsLooselyAsFlume(t *testing.T) {
	want := []agenttest.Event{{Body: "a\né", Headers: map[string]string{"k": "v", "n": "1.5", "b": "true"}}, {}, {}, {Body: "7"}}
	if got, err := decoded((*decoder).json, strings.NewReader(looseArray)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSourceKeepsMembersThatFlumeDoesNotKnow(t *testing.T) {
	const array = `[{"level": "info", "body": "a\ud83d b", "tags": [1, 2]}]`
	want := []agenttest.Event{{Body: "a\ufffd b", Headers: map[string]string{"level": "info", "tags": "[1, 2]"}}}
	if got, err := decoded((*decoder).json, strings.NewReader(array)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSourceNamesWhatIsWrongWithAnArray(t *testing.T) {
	var headers strings.Builder
	for i := range pipeline.MaxHeaders {
		fmt.Fprintf(&headers, `"%d": "",`, i)
	}
	for text, want := range map[string]string{
		``:                                      "expected an array",
		`{"body": "a"}`:                         "expected an array",
		`[{"body": "a"}`:                        "unexpected EOF",
		`[{}] []`:                               "text follows the array",
		`[{"message": "a"}]`:                    `format = "ndjson"`,
		`["a", "b"]`:                            "event 1: an event must be an object",
		`[{"body": {}}]`:                        "the body must be a string",
		`[{"headers": []}]`:                     `"headers" must be an object`,
		`[{"headers": {"k": [1]}}]`:             "a header's value must be a string",
		"[{\"body\": \"\xff\"}]":                "invalid UTF-8",
		`[{"x": ` + strings.Repeat("[", 20_000): "max depth",
		`[{"headers": {` + headers.String() + `"last": ""}}]`: "at most 1024 headers",
		"[" + strings.Repeat("{},", maxRequestEvents) + "{}]": "more than 1000000 events",
	} {
		b := pipeline.NewBatch()
		if err := (&decoder{batch: b, maxEventSize: 1 << 20}).json(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %.200v, want %q", text, err, want)
		}
	}
}

func TestSourceChargesForEventsThatNeedNoRead(t *testing.T) {
	d := &decoder{batch: pipeline.NewBatch(), maxEventSize: 1 << 20, charge: func() error { return errNoMemory }}
	text := `[{"body": "` + strings.Repeat("x", 100_000) + `"}` + strings.Repeat(",{}", 10_000) + "]"
	if err := d.json(strings.NewReader(text)); !errors.Is(err, errNoMemory) || d.batch.Len() > eventsPerCharge {
		t.Errorf("got %v after %d events", err, d.batch.Len())
	}
}

func FuzzSourceFormats(f *testing.F) {
	f.Add(looseArray)
	f.Add("{\"a\": 1}\r\n\n[2]")
	f.Fuzz(func(t *testing.T, text string) {
		for i, format := range []func(*decoder, io.Reader) error{(*decoder).json, (*decoder).ndjson, (*decoder).lines} {
			whole, err := decoded(format, strings.NewReader(text))
			split, splitErr := decoded(format, iotest.OneByteReader(strings.NewReader(text)))
			if !reflect.DeepEqual(whole, split) || (err == nil) != (splitErr == nil) {
				t.Fatalf("format %d: %v, %v at once, but %v, %v byte by byte", i, whole, err, split, splitErr)
			}
			var array []json.RawMessage
			if i == 0 && err == nil && (json.Unmarshal([]byte(text), &array) != nil || len(array) != len(whole)) {
				t.Fatalf("got %d events from an array of %d", len(whole), len(array))
			}
		}
	})
}

func BenchmarkSourceArray(b *testing.B) {
	event := `{"headers": {"host": "web1"}, "body": "` + strings.Repeat("x", 200) + `"}`
	text := "[" + strings.Repeat(event+",", 999) + event + "]"
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		batch := pipeline.NewBatch()
		if err := (&decoder{batch: batch, maxEventSize: 1 << 20}).json(strings.NewReader(text)); err != nil {
			b.Fatal(err)
		}
		batch.Release()
	}
}
