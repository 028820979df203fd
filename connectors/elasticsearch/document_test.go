package elasticsearch

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"
	"unicode/utf8"
)

const unusedURL = "http://127.0.0.1:9200" // for sinks that never write

var bodyCases = []struct{ body, document string }{
	{`{"a": 1, "big": 12345678901234567}`, `{"a": 1, "big": 12345678901234567}`},
	{"{\r\n\t\"a\":\n2\r\n}\r\n", "{\t\"a\":2}"},
	{"\uFEFF{\"a\":3}", `{"a":3}`},
	{"{ }", `{}`},
	{"{\"b\":\"caf\xe9\"}", "{\"b\":\"caf\uFFFD\"}"},
	{"42", `{"message":"42"}`},
	{`plain "text"`, `{"message":"plain \"text\""}`},
	{`"a\nstring"`, `{"message":"a\nstring"}`},
	{`[1,{"a":2}]`, `{"message":"[1,{\"a\":2}]"}`},
	{"null", `{"message":"null"}`},
	{"", `{"message":""}`},
	{`{"cut":`, `{"message":"{\"cut\":"}`},
	{"caf\xe9\x00", "{\"message\":\"caf\uFFFD\\u0000\"}"},
	{"{}\n{\"index\":{}}\n{}", `{"message":"{}\n{\"index\":{}}\n{}"}`},
}

var (
	flumeEvent  = event{`{"a":1}`, "timestamp", "1500", "host", "web1", "type", "x", "@type", "y", "geo", "{\"lat\":\n2}"}
	flumeShapes = map[string]string{
		"logstash": `{"@message":{"a":1},"@timestamp":"1970-01-01T00:00:01.500Z","@source_host":"web1",` +
			`"@fields":{"timestamp":"1500","host":"web1","type":"x","@type":"y","geo":{"lat":2}}}`,
		"dynamic": `{"body":{"a":1},"timestamp":"1500","host":"web1","type":"x","@type":"y","geo":{"lat":2}}`,
	}
)

func documentOf(t *testing.T, e event, option func(*sink)) string {
	t.Helper()
	s := open(t, unusedURL, "logs", option)
	encoder, err := s.newEncoder(s.DataStream)
	must(t, err)
	document, err := encoder.AppendRecord(nil, batchOf(e).At(0))
	must(t, err)
	return string(document)
}

func TestDocuments(t *testing.T) {
	check := func(e event, option func(*sink), want string) {
		t.Helper()
		if got := documentOf(t, e, option); got != want {
			t.Errorf("%q:\n got %s\nwant %s", e, got, want)
		}
	}
	for _, c := range bodyCases {
		check(event{c.body}, func(*sink) {}, c.document)
	}
	for format, want := range flumeShapes {
		check(flumeEvent, func(s *sink) { s.Format = format }, want)
	}

	headers := func(s *sink) { s.Headers = []string{"host", "message"} }
	check(event{"{ }", "host", "a\"\n", "other", "b"}, headers, `{"host":"a\"\n"}`)
	check(event{`{"x":{"host":1}}`, "host", ""}, headers, `{"x":{"host":1},"host":""}`)
	check(event{`{"x":[1],"h\u006fst":1}`, "host", "a", "message", "b"}, headers, `{"x":[1],"original_h\u006fst":1,"host":"a","message":"b"}`)
	check(event{"text", "host", "a", "message", "b"}, headers, `{"message":"text","host":"a"}`)

	stream := func(s *sink) { s.DataStream = true }
	check(event{`{"@timestamp":1}`, "timestamp", "2"}, stream, `{"@timestamp":1}`)
	check(event{`{}`, "@timestamp", "2024", "timestamp", "2"}, stream, `{"@timestamp":"2024"}`)
	check(event{`{}`, "timestamp", "2024-03-05T08:00:00+01:00"}, stream, `{"@timestamp":"2024-03-05T07:00:00.000Z"}`)
}

func TestAnEventWithNoTimeIsStampedWithThePresent(t *testing.T) {
	for _, format := range []string{"json", "logstash", "dynamic"} {
		var document struct {
			At time.Time `json:"@timestamp"`
		}
		before := time.Now().Truncate(time.Millisecond)
		must(t, json.Unmarshal([]byte(documentOf(t, event{"x"}, func(s *sink) {
			s.Format = format
			s.DataStream = true
		})), &document))
		if document.At.Before(before) || document.At.After(time.Now()) {
			t.Errorf("%s: stamped %v at %v", format, document.At, before)
		}
	}
}

// Whatever an event holds, it becomes one action on its own index and id, and at most one document.
// The standard library is the judge.
func FuzzEventStaysInItsPlace(f *testing.F) {
	for _, c := range bodyCases {
		f.Add(c.body, "id", "app", "name", "update")
		f.Add(c.body, "\"}}\n{\"delete\":{}}\n", "a\u2028{", c.body, "index")
	}
	var sinks []*sink
	for _, format := range []string{"json", "logstash", "dynamic"} {
		sinks = append(sinks, open(f, unusedURL, "logs-%{app}", keyed, func(s *sink) {
			s.Format = format
			if format == "json" {
				s.Headers = []string{"key", "op"}
			}
		}))
	}
	f.Fuzz(func(t *testing.T, body, id, app, name, op string) {
		e := batchOf(event{body, name, body, "key", id, "app", app, "op", op}).At(0)
		for _, s := range sinks {
			b, err := newBulk(s, len(body)%2 == 0)
			must(t, err)
			if b.add(e) != nil {
				if len(b.lines)+len(b.items) > 0 {
					t.Fatalf("a rejected event left %q", b.lines)
				}
				continue
			}
			if !utf8.Valid(b.lines) || bytes.ContainsRune(b.lines, '\r') {
				t.Fatalf("bad bytes in %q", b.lines)
			}
			changes, err := parseBulk(b.lines)
			if err != nil || len(changes) != 1 || changes[0].ID != id || changes[0].Index != "logs-"+app {
				t.Fatalf("%q reads as %+v, %v", b.lines, changes, err)
			}
			b.release()
		}
	})
}
