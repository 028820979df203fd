package format

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// encodeDocument returns the document of an event with a body, and with header names and values in turn.
func encodeDocument(t *testing.T, name string, options Options, body string, headers ...string) (string, Flaws) {
	t.Helper()
	e := pipeline.NewBatch().Add([]byte(body))
	for pair := range slices.Chunk(headers, 2) {
		e.SetHeader(pair[0], []byte(pair[1]))
	}
	options.TextField = "message"
	encoder, err := NewDocumentEncoder(name, options)
	if err != nil {
		t.Fatal(err)
	}
	record, err := encoder.AppendRecord(nil, e)
	if err != nil {
		t.Fatal(err)
	}
	return string(record), encoder.Flaws()
}

func TestEveryFormatHasARealTimestamp(t *testing.T) {
	const arrival = "2023-11-14T22:13:20.123Z"
	const stale = pipeline.StaleTimeHeader
	for _, c := range []struct {
		body    string
		headers []string
		want    string
		bad     bool
	}{
		{`{"@timestamp":"2024-03-05T07:08:09.5\u002B0100"}`, []string{"timestamp", "1"}, "2024-03-05T07:08:09.5+0100", false},
		{`{"@timestamp":1709622489.25}`, nil, "2024-03-05T07:08:09.250Z", false},
		{`{"@timestamp":"1709622489250"}`, nil, "2024-03-05T07:08:09.250Z", false},
		{`{"@timestamp":1709622489000000007}`, nil, "2024-03-05T07:08:09.000000007Z", false},
		{`{"@timestamp":"2021-01-01 00:00:00"}`, nil, "2021-01-01T00:00:00.000Z", false},
		{`{"@timestamp":"20210101T010000+0100"}`, nil, "2021-01-01T00:00:00.000Z", false},
		{`{"@timestamp":"20210101T000000Z"}`, nil, "2021-01-01T00:00:00.000Z", false},
		{`{"@timestamp":1.6094592E9}`, nil, "2021-01-01T00:00:00.000Z", false},
		{`{"@timestamp":1.6094592e12}`, nil, "2021-01-01T00:00:00.000Z", false},
		{`text`, []string{"@timestamp", "2021-01-01 00:00:00,5"}, "2021-01-01T00:00:00.500Z", false},
		{`{"@timestamp":-1}`, nil, arrival, true},
		{`{"@timestamp":""}`, nil, arrival, true},
		{`{"@timestamp":" "}`, nil, arrival, true},
		{`{"@timestamp":"."}`, nil, arrival, true},
		{`{"@timestamp":"2021-02-30 00:00:00"}`, nil, arrival, true},
		{`{"@timestamp":"2024-03-05"}`, []string{"timestamp", "1500", stale, `"2024-03-05"`}, "1970-01-01T00:00:01.500Z", false},
		{`{"@timestamp":"1970-01-01"}`, []string{"timestamp", "0", stale, `"1970-01-01"`}, "1970-01-01", false},
		{`{"@timestamp":"2024-03-06"}`, []string{"timestamp", "1500", stale, `"2024-03-05"`}, "2024-03-06", false},
		{`{"@timestamp":"2024-03-05"}`, []string{stale, `"2024-03-05"`}, "2024-03-05", false},
		{`{"@timestamp":"1/1/70"}`, []string{"timestamp", "0", stale, `"1/1/70"`}, "1970-01-01T00:00:00.000Z", false},
		{`{"@timestamp":null}`, []string{"timestamp", "1500"}, "1970-01-01T00:00:01.500Z", true},
		{`{"@timestamp":"soon"}`, nil, arrival, true},
		{`{"a":{"@timestamp":"2024-03-05"}}`, nil, arrival, false},
		{`text`, []string{"@timestamp", "2024-03-05", "timestamp", "1"}, "2024-03-05", false},
		{`text`, []string{"@timestamp", "soon"}, arrival, true},
		{`text`, []string{"timestamp", "1500", "timestamp_ns", "1500000007"}, "1970-01-01T00:00:01.500000007Z", false},
		{`text`, []string{"timestamp", "05/Mar/2024:07:08:09 +0000"}, arrival, true},
		{`{ }`, nil, arrival, false},
	} {
		for _, name := range []string{"document", "logstash", "dynamic"} {
			headers := append(slices.Clip(c.headers), pipeline.ArrivalHeader, "1700000000123456789")
			record, flaws := encodeDocument(t, name, Options{AddTimestamp: true}, c.body, headers...)
			var fields map[string]any
			err := json.Unmarshal([]byte(record), &fields)
			_, repeats := new(jsonscan.RepeatFinder).Find([]byte(record))
			if err != nil || repeats || fields[TimestampField] != c.want || flaws.BadTime != c.bad {
				t.Errorf("%s of %s %q: got %s, %+v; want the time %s", name, c.body, c.headers, record, flaws, c.want)
			}
		}
	}
}

func TestDates(t *testing.T) {
	for text, want := range map[string]bool{
		"2024-03-05": true, "2024-03-05T07": true, "2024-03-05T07:08Z": true, "2024-03-05T07:08:09": true, "1": true,
		"2024-03-05T07:08:09,123-05": true, "2024-03-05T07:08:09.123456789+01:00": true,
		"": false, "2024-03-05 07:08:09": false, "2024-02-30": false, "2024-03-05T7:08:09Z": false, "2024-03-05T07:08:09.Z": false,
		"2024-03-05T07:08:09+01:": false, "2024-03-05T07:08:09.1234567890Z": false, "2024-03-05Z": false, "1.": false,
	} {
		if isDate([]byte(text)) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}

func TestTheTimestampHeaderIsWrittenAsADate(t *testing.T) {
	for _, name := range []string{"document", "logstash", "dynamic"} {
		record, _ := encodeDocument(t, name, Options{AddTimestamp: true, Headers: []string{"timestamp"}}, "text", "timestamp", "1500")
		if !strings.Contains(record, `"timestamp":"1970-01-01T00:00:01.500Z"`) {
			t.Errorf("%s: %s", name, record)
		}
	}
}

func TestABodyCannotForgeAHeaderAndLosesNothing(t *testing.T) {
	for _, c := range []struct{ header, body, want string }{
		{"pod", `{"pod":"fake","n":1}`, `{"original_pod":"fake","n":1,"pod":"real"}`},
		{"pod", `{"p\u006fd":{"a":1}}`, `{"original_p\u006fd":{"a":1},"pod":"real"}`},
		{"pod", `{"pod":"real","original_pod":1}`, `{"pod":"real","original_pod":1}`},
		{"pod", `{"original_pod":1,"pod":2,"original_url":3}`, `{"original_original_pod":1,"original_pod":2,"original_url":3,"pod":"real"}`},
		{"pod", `{"pod.name":"fake","pods":2,"x":{"pod":3}}`, `{"original_pod.name":"fake","pods":2,"x":{"pod":3},"pod":"real"}`},
		{"k8s.pod", `{"k8s":{"pod":"fake","a":1}}`, `{"k8s":{"original_pod":"fake","a":1},"k8s.pod":"real"}`},
		{"k8s.pod", `{"k8s":[{"pod":"fake"}]}`, `{"original_k8s":[{"pod":"fake"}],"k8s.pod":"real"}`},
		{"k8s.pod", `{"k8s":{"pod":"real"},"k8s.pod":"fake"}`, `{"k8s":{"original_pod":"real"},"original_k8s.pod":"fake","k8s.pod":"real"}`},
	} {
		if got, _ := encodeDocument(t, "document", Options{Headers: []string{c.header}}, c.body, c.header, "real"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.body, got, c.want)
		}
	}
	got, _ := encodeDocument(t, "document", Options{AddTimestamp: true}, `{"@timestamp":"soon"}`, "timestamp", "0")
	if got != `{"original_@timestamp":"soon","@timestamp":"1970-01-01T00:00:00.000Z"}` {
		t.Errorf("got %s", got)
	}
}

func TestDocumentsAllocateNothing(t *testing.T) {
	b := pipeline.NewBatch()
	b.Share("pod", []byte("real"))
	b.Share(pipeline.ArrivalHeader, []byte("1700000000123456789"))
	for _, body := range []string{`text`, `{"pod":"fake"}`, `{"@timestamp":"2024-03-05T07:08:09.123+0100"}`, `{"@timestamp":1709622489}`} {
		b.Add([]byte(body))
	}
	encoder, _ := NewDocumentEncoder("document", Options{AddTimestamp: true, Headers: []string{"pod"}, TextField: "message"})
	var record []byte
	allocations := testing.AllocsPerRun(10, func() {
		for i := range b.Len() {
			record, _ = encoder.AppendRecord(record[:0], b.At(i))
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestDocumentNestingLimit(t *testing.T) {
	nested := func(depth int) []byte {
		return []byte(`{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}")
	}
	wide := []byte(`{"a":[` + strings.Repeat("{},", 2*maxDocumentDepth) + "{}]}")
	for _, text := range [][]byte{nested(maxDocumentDepth), wide} {
		if found, err := scan(text, nil); err != nil || !bytes.Equal(found.value, text) {
			t.Errorf("%.20s: got %.20s, %v", text, found.value, err)
		}
	}
	if _, err := scan(nested(maxDocumentDepth+1), nil); err == nil {
		t.Error("a document past the limit passed")
	}
}

// The standard library is the judge.
func FuzzDocumentKeepsItsHeaderAndEveryMember(f *testing.F) {
	f.Add(BOM + ` {"a":[1], "p\u006Fd" : "é","original_pod":{"c":""},"@timestamp":"2024-03-05T07:08:09.5+01"}` + "\n")
	f.Add(`{"a":1} {}`)
	f.Add(`{"@timestamp":1709622489.5}`)
	f.Add(`"a"`)
	f.Fuzz(func(t *testing.T, body string) {
		record, flaws := encodeDocument(t, "document", Options{AddTimestamp: true, Headers: []string{"pod"}}, body, "pod", "real")
		var got, given map[string]json.RawMessage
		if err := json.Unmarshal([]byte(record), &got); err != nil || string(got["pod"]) != `"real"` || got[TimestampField] == nil {
			t.Fatalf("%q gave %s, %v", body, record, err)
		}
		text := bytes.TrimLeft(TrimBOM([]byte(body)), " \t\r\n")
		if flaws.BrokenJSON != (isObject(text) && !json.Valid(text)) {
			t.Fatalf("%q has %+v", body, flaws)
		}
		_ = json.Unmarshal(bytes.ToValidUTF8(text, []byte("\uFFFD")), &given) // only an object fills it
		for name := range given {
			if !flaws.BrokenJSON && got[name] == nil && got[displacedPrefix+name] == nil {
				t.Fatalf("%q lost %q: %s", body, name, record)
			}
		}
	})
}

func BenchmarkDocument(b *testing.B) {
	e := pipeline.NewBatch().Add([]byte("{" + strings.Repeat(`"path":"/api/v1/items/1234567","status":200,`, 9) + `"n":1}`))
	e.SetHeader("timestamp", []byte("1709622489123"))
	for name, options := range map[string]Options{"plain": {}, "timestamp": {AddTimestamp: true}} {
		b.Run(name, func(b *testing.B) {
			encoder, _ := NewDocumentEncoder("document", options)
			var record []byte
			for b.Loop() {
				record, _ = encoder.AppendRecord(record[:0], e)
			}
		})
	}
}
