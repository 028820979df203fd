package elasticsearch

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestItemErrorsAreBlamedByType(t *testing.T) {
	const vague = `400,"error":{"type":"illegal_argument_exception","reason":"something new"}`
	for _, c := range []struct {
		result, neighbour string
		rejected          bool
	}{
		{vague, "same", true},
		{vague, "other", false},
		{`400,"error":{"type":"new_exception"}`, "same", false},
		{`400,"error":{"type":"mapper_parsing_exception","reason":"Failed to parse mapping: no analyzer"}`, "other", false},
		{`503,"error":{"type":"unavailable_shards_exception"}`, "same", false},
		{`400,"error":{"type":"illegal_argument_exception","reason":"Unknown filter type [x] for [y]"}`, "same", false},
		{`400,"error":{"type":"illegal_argument_exception","reason":"unable to convert [x] to integer"}`, "other", true},
		{`400,"error":{"type":"script_exception","reason":"runtime error"}`, "other", true},
		{`400,"error":{"type":"script_exception","reason":"compile error"}`, "other", false},
		{`500,"error":{"type":"fail_processor_exception"}`, "other", true},
		{`500,"error":{"type":"illegal_state_exception","reason":"Pipeline processor configured for non-existent pipeline"}`, "same", false},
	} {
		server := serve(t, answering(t, func(item change) string {
			if item.document["good"] != nil {
				return accepted
			}
			return `{"status":` + c.result + "}"
		}))
		o := attempt(t, open(t, server.URL, "%{to}"), batchOf(event{"{}", "to", "same"}, event{`{"good":1}`, "to", c.neighbour}))
		if (o.Rejected[0] != "") != c.rejected || len(o.Rejected)+len(o.Pending) != 1 {
			t.Errorf("%s beside a success in the %s index: %v; want rejected = %t", c.result, c.neighbour, &o, c.rejected)
		}
	}
}

func TestAPipelinesOwnErrorsAreTheEvents(t *testing.T) {
	server := serve(t, replying(200, `{"items":[{"create":{"status":400,"error":{"type":"illegal_argument_exception","reason":"odd"}}}]}`))
	wantRejected(t, attempt(t, open(t, server.URL, "logs", func(s *sink) { s.Pipeline = "p" }), batchOf(event{"x"})), map[int]string{0: "odd"})
}

func TestASharedSyntaxErrorIsTracedToItsEvent(t *testing.T) {
	var delivered atomic.Int64
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		answering(t, func(c change) string {
			if c.Index == "piped" && bytes.Contains(body, []byte(`{"n":4}`)) {
				return `{"status":400,"error":{"type":"parse_exception"}}`
			}
			delivered.Add(1)
			return accepted
		})(w, r)
	})
	events := numbered(10, "to", "piped")
	events[2][2], events[7][2] = "direct", "direct"
	wantRejected(t, attempt(t, open(t, server.URL, "%{to}"), batchOf(events...)), map[int]string{4: "parse_exception"})
	if n := delivered.Load(); n != 9 {
		t.Errorf("%d documents arrived, want 9", n)
	}
}

func TestShuffledResultsAreMatchedByID(t *testing.T) {
	b := batchOf(numbered(3)...)
	server := serve(t, replying(200, fmt.Sprintf(`{"items":[{"create":{"_id":"%s","status":200}},{"create":{"_id":"renamed","status":201}},`+
		`{"create":{"_id":"%s","status":500,"error":{"type":"fail_processor_exception"}}}]}`, b.At(2).ID(), b.At(0).ID())))
	wantRejected(t, attempt(t, open(t, server.URL, "logs"), b), map[int]string{0: "fail_processor_exception"})
}

func FuzzReply(f *testing.F) {
	f.Add(`{"items":[{"index":{"error":{"type":"\n"}}}]}`)
	f.Add(`{"items":[{"create":` + accepted + `}]}`)
	f.Add(`{"items":[{"create":` + overloaded + `}]}`)
	f.Add(`{"items":[{"index":{"status":400,"error":{"reason":"a\nb","caused_by":{"caused_by":null}}}}]}`)
	f.Fuzz(func(t *testing.T, reply string) {
		results, err := parseReply([]byte(reply), 1)
		if err != nil {
			return
		}
		if results == nil {
			if slow, err := decodeReply([]byte(reply), 1); err != nil || slow[0].failed() {
				t.Errorf("taken for a success, but it decodes to %v, %v", slow, err)
			}
		} else if r := results[0]; len(results) != 1 || strings.Contains(r.describe("logs"), "\n") || r.blamesEvent(true) && !r.failed() {
			t.Errorf("read %q", r.describe("logs"))
		}
	})
}
