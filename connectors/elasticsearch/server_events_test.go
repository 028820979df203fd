//go:build integration

package elasticsearch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func testRedelivery(t *testing.T, es server) {
	events := numbered(1000)
	b := batchOf(events...)
	s := open(t, es.URL, "again", gzipped)
	wantDelivered(t, attempt(t, s, b))
	wantDelivered(t, attempt(t, s, b))
	es.wantDocuments(t, "again", bodies(events)...)
	es.do(t, "GET /again/_doc/"+b.At(7).ID().String(), "")
	if got := s.replaced.Load(); got != 1000 {
		t.Errorf("counted %d as replaced, want 1000", got)
	}
	s = open(t, es.URL, "again", func(s *sink) { s.Action = "create" })
	b.At(0).SetBody([]byte(`{"corrected":true}`))
	wantDelivered(t, attempt(t, s, b))
	es.wantDocuments(t, "again", bodies(events)...)
	if got := s.repeats.Load(); got != 1000 {
		t.Errorf("counted %d repeats, want 1000", got)
	}
	b = batchOf(events...)

	s = open(t, es.URL, "copies", func(s *sink) { s.AutoID = true })
	wantDelivered(t, attempt(t, s, b))
	wantDelivered(t, attempt(t, s, b))
	es.wantDocuments(t, "copies", bodies(slices.Concat(events, events))...)
}

func testBodies(t *testing.T, es server) {
	b := batchOf()
	want := []string{}
	for _, c := range bodyCases {
		b.Add([]byte(c.body))
		want = append(want, c.document)
	}
	wantDelivered(t, attempt(t, open(t, es.URL, "bodies"), b))
	es.wantDocuments(t, "bodies", want...)
}

func testFlumeShapes(t *testing.T, es server) {
	for format, want := range flumeShapes {
		wantDelivered(t, attempt(t, open(t, es.URL, format, func(s *sink) { s.Format = format }), batchOf(flumeEvent)))
		es.wantDocuments(t, format, want)
	}
}

func testBadDocuments(t *testing.T, es server) {
	es.do(t, "PUT /bad", `{"settings":{"mapping.total_fields.limit":20},"mappings":{"properties":{
		"n":{"type":"long"},"word":{"type":"keyword"},"fixed":{"dynamic":"strict","properties":{}}}}}`)
	s := open(t, es.URL, "bad")
	wantDelivered(t, attempt(t, s, batchOf(event{`{"user":"ann"}`})))

	var wide []string
	for i := range 30 {
		wide = append(wide, fmt.Sprintf(`"f%d":1`, i))
	}
	nest := func(open, end string, n int) string { return strings.Repeat(open, n) + "1" + strings.Repeat(end, n) }
	bad := []struct{ body, reason string }{
		{`{"user":{"name":"private"}}`, "failed to parse field [user]"},
		{`{"n":"private"}`, "failed to parse field [n]"},
		{`{"n":1,"n":2}`, "Duplicate field"},
		{`{"_id":"private"}`, "_id"},
		{`{"":1}`, "field name"},
		{`{".":1}`, "parsing_exception"},
		{`{"n.x":1}`, "[n]"},
		{`{"mixed":[1,"private"]}`, "mixed"},
		{`{"fixed":{"extra":1}}`, "strict"},
		{`{"word":"` + strings.Repeat("private", 5000) + `"}`, "word"},
		{"{" + strings.Join(wide, ",") + "}", "Limit of total fields"},
		{nest(`{"a":`, "}", 30), "imit of"},
		{`{"a":` + nest("[", "]", 5000) + "}", "nested more than"},
		{tombstone, "no body"},
	}
	want := []string{`{"user":"ann"}`}
	for i, c := range bad {
		alone := convicted(attempt(t, s, batchOf(event{c.body})))
		wantRejected(t, alone, map[int]string{0: c.reason})
		if strings.Contains(alone.Rejected[0], "private") {
			t.Errorf("the reason quotes the document: %s", alone.Rejected[0])
		}
		good := fmt.Sprintf(`{"n":%d}`, i)
		wantRejected(t, convicted(attempt(t, s, batchOf(event{good}, event{c.body}, event{good}))), map[int]string{1: c.reason})
		want = append(want, good, good)
	}
	es.wantDocuments(t, "bad", want...)
}

func testBadDocumentsInAPipeline(t *testing.T, es server) {
	es.do(t, "PUT /_ingest/pipeline/plain", `{"processors":[]}`)
	es.do(t, "PUT /ingested", `{"settings":{"default_pipeline":"plain"}}`)
	s := open(t, es.URL, "ingested")
	twice := event{`{"n":1,"n":2}`}
	wantRejected(t, convicted(attempt(t, s, batchOf(twice))), map[int]string{0: "400"})
	wantRejected(t, convicted(attempt(t, s, batchOf(event{`{"n":0}`}, twice, event{`{"n":3}`}))), map[int]string{1: "400"})
	es.wantDocuments(t, "ingested", `{"n":0}`, `{"n":3}`)
}

func testBadIndexNames(t *testing.T, es server) {
	wantRejected(t, attempt(t, open(t, es.URL, "app-%{app}-%Y"), batchOf(
		event{`{"n":0}`, "app", "wéb", "timestamp", "0"},
		event{`{"n":1}`},
		event{`{"n":2}`, "app", "w b", "timestamp", "0"},
		event{`{"n":3}`, "app", "a,b", "timestamp", "0"},
		event{`{"n":4}`, "app", "WÉB", "timestamp", "0"},
	)), map[int]string{1: "app-%{app}-%Y", 2: "app-w b-1970", 3: "app-a,b-1970"})
	es.wantDocuments(t, "app-wéb-1970", `{"n":0}`, `{"n":4}`)
}

func testLargeRequests(t *testing.T, es server) {
	es.do(t, "PUT /large", `{"mappings":{"enabled":false}}`)
	sized := func(n, bytes int) event {
		return event{fmt.Sprintf(`{"n":%d,"pad":"%s"}`, n, strings.Repeat("x", bytes))}
	}
	var want []string
	for _, compression := range []string{"none", "gzip"} {
		var events []event
		for i := range 40 {
			events = append(events, sized(i, 100_000))
		}
		want = append(want, bodies(events)...)
		events = slices.Insert(events, 10, sized(-1, 2<<20))   // over the limit of a request: 413
		events = slices.Insert(events, 30, sized(-2, 900<<10)) // over that of indexing memory: 429 for ever
		s := open(t, es.URL, "large", func(s *sink) { s.Compression = compression })
		wantRejected(t, convicted(attempt(t, s, batchOf(events...))), map[int]string{10: "413", 30: "429"})
	}
	es.wantDocuments(t, "large", want...)
}

func testDataStreams(t *testing.T, es server) {
	if strings.HasPrefix(string(es.do(t, "GET /_cat/nodes?h=version", "")), "7") {
		// This distribution of 7 has no data streams. An ordinary index shows that the fields are sound.
		es.do(t, "PUT /_index_template/streams", `{"index_patterns":["stream-*"]}`)
		writeStream(t, es, "stream-declared", true)
		return
	}
	es.do(t, "PUT /_index_template/streams", `{"index_patterns":["stream-*"],"data_stream":{}}`)
	writeStream(t, es, "stream-declared", true)
	writeStream(t, es, "stream-found", false)

	s := open(t, es.URL, "stream-found", func(s *sink) { s.DataStream = true })
	wantDelivered(t, attempt(t, s, batchOf(event{`{"@timestamp":null}`}, event{`{"@timestamp":"soon"}`}, event{"timed now"})))
	wantFate(t, attempt(t, open(t, es.URL, "stream-found", keyed), batchOf(event{`{"@timestamp":1}`, "key", "a"})), 1, "suspect after a wait", "op_type of create")
}

func writeStream(t *testing.T, es server, name string, declared bool) {
	s := open(t, es.URL, name, func(s *sink) { s.DataStream = declared })
	b := batchOf(event{`{"@timestamp":"2024-01-01T00:00:00Z"}`}, event{"text", "timestamp", "1500"})
	if !declared {
		wantPending(t, attempt(t, s, b), 1, "is a data stream")
	}
	wantDelivered(t, attempt(t, s, b))
	wantDelivered(t, attempt(t, s, b))
	es.wantDocuments(t, name, `{"@timestamp":"2024-01-01T00:00:00Z"}`, `{"message":"text","@timestamp":"1970-01-01T00:00:01.500Z"}`)
}

func testChanges(t *testing.T, es server) {
	s := open(t, es.URL, "users", keyed)
	wantDelivered(t, attempt(t, s, batchOf(event{tombstone, "key", "before the index exists"})))
	odd := "\"}}\n{\"delete\":{}}\n"
	b := batchOf(
		event{`{"v":1}`, "key", "replaced"},
		event{`{"v":1}`, "key", "deleted"},
		event{`{"v":1}`, "key", "merged", "op", "update"},
		event{`{"v":2}`, "key", "replaced"},
		event{tombstone, "key", "deleted"},
		event{`{"w":1,"w":2}`, "key", "merged", "op", "update"},
		event{`{"w":3}`, "key", "merged", "op", "UPDATE"},
		event{`{"v":9}`, "key", "replaced", "op", "create"},
		event{`{"v":9}`, "key", "never there", "op", "delete"},
		event{`{"v":9}`, "key", strings.Repeat("k", 513)},
		event{`{"v":9}`, "key", "\xff"},
		event{`{"v":4}`, "key", odd},
		event{`{"v":5}`, "key", strings.Repeat("é", 256)},
		event{`{"v":"text"}`, "key", "replaced", "op", "update"},
		event{`{"v":` + strings.Repeat("9", 5000) + "}", "key", "replaced", "op", "update"},
	)
	for range 2 {
		var reasons []string
		for rest := b; rest.Len() > 0; { // changes wait behind a suspect with their id
			o := convicted(attempt(t, s, rest))
			for _, i := range slices.Sorted(maps.Keys(o.Rejected)) {
				reasons = append(reasons, o.Rejected[i])
			}
			rest = pendingOf(rest, o)
		}
		all := strings.Join(reasons, "\n")
		if len(reasons) != 5 || !strings.Contains(all, "513 bytes") || !strings.Contains(all, "not UTF-8") || !strings.Contains(all, "failed to parse") {
			t.Fatalf("rejected for these reasons:\n%s", all)
		}
		es.wantDocuments(t, "users", `{"v":2}`, `{"v":1,"w":3}`, `{"v":4}`, `{"v":5}`)
	}
}

func testVersions(t *testing.T, es server) {
	es.do(t, "PUT /versioned", `{"settings":{"gc_deletes":"0s"}}`)
	s := open(t, es.URL, "versioned", keyed, func(s *sink) { s.VersionHeader = "offset" })
	early := batchOf(event{`{"v":0}`, "key", "a", "offset", "0"}, event{`{"v":1}`, "key", "b", "offset", "1"})
	late := batchOf(event{`{"v":2}`, "key", "a", "offset", "2"}, event{tombstone, "key", "b", "offset", "9223372036854775807"})
	wantDelivered(t, attempt(t, s, early))
	wantDelivered(t, attempt(t, s, late))
	wantDelivered(t, attempt(t, s, early))
	es.wantDocuments(t, "versioned", `{"v":2}`)
}
