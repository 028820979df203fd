//go:build integration

package elasticsearch

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

// wantReply checks that the reply to a GET holds each of these texts.
func (es server) wantReply(t *testing.T, path string, texts ...string) {
	t.Helper()
	reply := string(es.do(t, "GET "+path, ""))
	for _, text := range texts {
		if !strings.Contains(reply, text) {
			t.Errorf("%s lacks %s: %s", path, text, reply)
		}
	}
}

func testLogsTemplate(t *testing.T, es server) {
	s := open(t, es.URL, "typed-%{body.app:-none}-%Y", logsTemplate, func(s *sink) { s.Headers = []string{"pod", "timestamp"} })
	at := func(body string) event { return event{body, "timestamp", "1709622489000", "pod", "web-1"} }
	wantDelivered(t, attempt(t, s, batchOf(
		at(`{"client":{"ip":"192.0.2.1","geo":{"location":{"lat":51.5,"lon":-0.1}}},"status":200,"day":"2024-03-05","pod":"fake"}`),
		at(`{"client":{"ip":"-","geo":{"location":"nowhere"}},"status":"-","day":"none","@timestamp":"soon"}`),
		at(`{"geoip":{"location":{"lat":1,"lon":2}},"long":"`+strings.Repeat("語", 20000)+`","@timestamp":"2024-03-05T08:08:09,000+0100"}`),
		at("plain words"),
	)))
	es.do(t, "POST /typed-none-2024/_refresh", "")
	for field, want := range map[string]string{
		"@timestamp": "date", "timestamp": "date", "message": "text", "pod": "keyword", "day": "keyword", "status": "long",
		"client.ip": "ip", "client.geo.location": "geo_point", "geoip.location": "geo_point",
	} {
		es.wantReply(t, "/typed-none-2024/_mapping/field/"+field, `"type":"`+want+`"`)
	}
	for query, want := range map[string]int{`@timestamp:"2024-03-05T07:08:09Z"`: 4, "pod:web-1": 4, "pod:fake": 0, "message:words": 1} {
		es.wantReply(t, "/typed-none-2024/_count?q="+url.QueryEscape(query), fmt.Sprintf(`"count":%d,`, want))
	}

	// This pattern overlaps the first, and is as long.
	wantDelivered(t, attempt(t, open(t, es.URL, "typed-a-%Y", logsTemplate), batchOf(at("text"))))
	es.wantReply(t, "/_index_template/sluice-typed-a-x", markKey)
}

func testTemplateOwnership(t *testing.T, es server) {
	const path = "/_index_template/sluice-owned-x"
	write := func(index string, options ...func(*sink)) {
		t.Helper()
		wantDelivered(t, attempt(t, open(t, es.URL, index, options...), batchOf(event{"text"})))
	}
	version := func(n int) func(*sink) {
		return templateFile(t, fmt.Sprintf(`{"version":%d,"priority":300,"index_patterns":"owned-*","_meta":{"team":"a"},"template":{
			"settings":{"number_of_replicas":0,"index.refresh_interval":"5s"},"mappings":{"properties":{"n":{"type":"long"}}}}}`, n))
	}
	overwrite := func(s *sink) { s.IndexTemplateOverwrite = true }

	write("owned-%Y", version(1))
	write("owned-%Y", version(2))
	es.wantReply(t, path, `"version":2`, `"team":"a"`)

	_, stored, _ := strings.Cut(string(es.do(t, "GET "+path, "")), `"index_template":`)
	es.do(t, "PUT "+path, strings.Replace(strings.TrimSuffix(stored, "}]}"), `"5s"`, `"9s"`, 1))
	write("owned-%Y", version(3))
	es.wantReply(t, path, `"version":2`, `"9s"`)
	write("owned-%Y", version(3), overwrite)
	es.wantReply(t, path, `"version":3`, `"5s"`)

	write("renewed", logsTemplate)
	write("renewed", logsTemplate, func(s *sink) { s.TextField = "line" })
	es.wantReply(t, "/_index_template/sluice-renewed", `"line"`)

	const theirs = `{"properties":{"message":{"type":"keyword"}}}`
	es.do(t, "PUT /_index_template/low", `{"index_patterns":["low-*"],"template":{"mappings":`+theirs+`}}`)
	es.do(t, "PUT /_template/legacy", `{"index_patterns":["legacy-*"],"mappings":`+theirs+`}`)
	for _, name := range []string{"low", "legacy"} {
		write(name+"-kept", logsTemplate)
		es.wantReply(t, "/"+name+"-kept/_mapping/field/message", `"type":"keyword"`)
		write(name+"-taken", logsTemplate, overwrite)
		es.wantReply(t, "/"+name+"-taken/_mapping/field/message", `"type":"text"`)
	}
}

func testTemplatesOfDataStreams(t *testing.T, es server) {
	if strings.HasPrefix(string(es.do(t, "GET /_cat/nodes?h=version", "")), "7") {
		t.Skip("this distribution has no data streams")
	}
	stream := func(s *sink) { s.DataStream = true }
	wantDelivered(t, attempt(t, open(t, es.URL, "flow", logsTemplate, stream), batchOf(event{"text"})))
	wantDelivered(t, attempt(t, open(t, es.URL, "flow", logsTemplate, stream, func(s *sink) { s.TextField = "line" }), batchOf(event{"text"})))
	es.wantReply(t, "/flow/_mapping", ".ds-flow-", "geo_point")
	es.wantReply(t, "/_index_template/sluice-flow", `"line"`)

	// The minimal distribution lacks the template for logs-*-*, so this stands in for it.
	es.do(t, "PUT /_index_template/vendor", `{"index_patterns":["vendor-*-*"],"priority":100,"data_stream":{}}`)
	wantDelivered(t, attempt(t, open(t, es.URL, "vendor-%{app}", logsTemplate), batchOf(event{"text", "app", "a-b"})))
	es.wantReply(t, "/vendor-a-b/_mapping", ".ds-vendor-a-b-")
}

func testTimesOfUpdates(t *testing.T, es server) {
	s := open(t, es.URL, "merges", keyed, func(s *sink) {
		s.Action = "update"
		s.AddTimestamp = true
	})
	wantDelivered(t, attempt(t, s, batchOf(
		event{`{"a":1}`, "key", "kept", "timestamp", "1000"},
		event{`{"b":2}`, "key", "kept", "timestamp", "2000"},
		event{`{"c":3}`, "key", "moved", "timestamp", "3000"},
		event{`{"@timestamp":"2024-03-05"}`, "key", "moved", "timestamp", "4000"},
	)))
	es.wantDocuments(t, "merges", `{"a":1,"@timestamp":"1970-01-01T00:00:01.000Z","b":2}`, `{"c":3,"@timestamp":"2024-03-05"}`)
}
