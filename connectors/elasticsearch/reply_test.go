package elasticsearch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
)

func TestItemErrorsAreJudgedByWhatTheIndexTakes(t *testing.T) {
	const vague = `400,"error":{"type":"illegal_argument_exception","reason":"something new"}`
	for _, c := range []struct{ result, neighbour, fate string }{
		{vague, "same", "rejected"},
		{vague, "other", "suspect after a wait"},
		{`400,"error":{"type":"new_exception"}`, "same", "rejected"},
		{`400,"error":{"type":"index_closed_exception"}`, "same", "suspect after a wait"},
		{`400,"error":{"type":"mapper_parsing_exception"}`, "other", "rejected"},
		{`400,"error":{"type":"strict_dynamic_mapping_exception"}`, "other", "suspect"},
		{`403,"error":{"type":"cluster_block_exception"}`, "same", "suspect after a wait"},
		{`404,"error":{"type":"index_not_found_exception"}`, "other", "suspect after a wait"},
		{`429,"error":{"type":"cluster_block_exception"}`, "other", "postponed"},
		{`429,"error":{"type":"es_rejected_execution_exception"}`, "other", "retried"},
		{`500,"error":{"type":"fail_processor_exception"}`, "other", "suspect"},
		{`500,"error":{"type":"illegal_state_exception"}`, "same", "suspect after a wait"},
		{`503,"error":{"type":"unavailable_shards_exception"}`, "same", "postponed"},
	} {
		server := serve(t, answering(t, func(item change) string {
			if item.document["good"] != nil {
				return `{"status":201}`
			}
			return `{"status":` + c.result + "}"
		}))
		o := attempt(t, open(t, server.URL, "%{to}"), batchOf(event{"{}", "to", "same"}, event{`{"good":1}`, "to", c.neighbour}))
		if fateOf(o, 0) != c.fate || fateOf(o, 1) != "delivered" {
			t.Errorf("%s beside a success in the %s index is %s, want %s", c.result, c.neighbour, fateOf(o, 0), c.fate)
		}
	}
}

func TestADocumentInTheFailureStoreIsCountedAndReported(t *testing.T) {
	var untimed atomic.Int64
	server := serve(t, answering(t, func(c change) string {
		if c.document["@timestamp"] == nil {
			untimed.Add(1)
		} else if c.document["bad"] == nil {
			return accepted
		}
		return `{"_index":".fs-logs-2025.05.01-000002","_id":"its own","failure_store":"used","status":201}`
	}))
	s := open(t, server.URL, "logs")
	good := batchOf(event{"{}"})
	wantPending(t, attempt(t, s, good), 1, "is a data stream")
	wantDelivered(t, attempt(t, s, batchOf(event{`{"bad":1}`})))
	if s.failureStore.Load() != 1 || s.env.Health.Err() == nil {
		t.Errorf("counted %d, with the health %v; want 1 and a problem", s.failureStore.Load(), s.env.Health.Err())
	}
	wantDelivered(t, attempt(t, s, good))
	if untimed.Load() != 1 || s.env.Health.Err() != nil {
		t.Errorf("%d documents lacked a time, and the health is %v; want 1 and no problem", untimed.Load(), s.env.Health.Err())
	}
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
			return `{"status":201}`
		})(w, r)
	})
	events := numbered(10, "to", "piped")
	events[2][2] = "direct"
	events[7][2] = "direct"
	wantRejected(t, convicted(attempt(t, open(t, server.URL, "%{to}"), batchOf(events...))), map[int]string{4: "parse_exception"})
	if n := delivered.Load(); n != 9 {
		t.Errorf("%d documents arrived, want 9", n)
	}
}

func TestShuffledResultsAreMatchedByID(t *testing.T) {
	b := batchOf(numbered(3)...)
	server := serve(t, replying(200, fmt.Sprintf(`{"items":[{"create":{"_id":"%s","status":200}},{"create":{"_id":"renamed","status":201}},`+
		`{"create":{"_id":"%s","status":500,"error":{"type":"fail_processor_exception"}}}]}`, b.At(2).ID(), b.At(0).ID())))
	wantRejected(t, convicted(attempt(t, open(t, server.URL, "logs"), b)), map[int]string{0: "fail_processor_exception"})
}

func TestRepliesAreReadAsTheStandardLibraryReadsThem(t *testing.T) {
	for _, item := range []string{
		`{"_index":"a","_id":"\u00e9","status":201,"failure_store":"used","_shards":{"total":1}}`,
		`{"_id":null,"status":400,"error":{"type":"a","reason":"\ud83d","caused_by":{"type":"b","caused_by":null}}}`,
		`{"status":"400"}`, `{"status":400,"error":"text"}`, `{"_id":1}`, `[]`, `null`,
	} {
		var want result
		wantErr := json.Unmarshal([]byte(item), &want)
		got, err := decodeReply([]byte(` {"took":1, "items": [{"update": `+item+"}]}\n"), 1)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got[0], want) {
			t.Errorf("%s: got %+v, %v, want %+v, %v", item, got, err, want, wantErr)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(`{"items":[{"index":{"error":{"type":"\n"}}}]}`)
	f.Add(`{"items":[{"create":` + accepted + `}]}`)
	f.Add(`{"items":[{"create":` + overloaded + `}]}`)
	f.Add(`{"items":[{"index":{"status":400,"error":{"reason":"a\nb","caused_by":{"caused_by":null}}}}]}`)
	f.Fuzz(func(t *testing.T, reply string) {
		results, err := parseReply([]byte(reply), make([]item, 1))
		if err != nil {
			return
		}
		if results == nil {
			if slow, err := decodeReply([]byte(reply), 1); err != nil || slow[0].failed() {
				t.Errorf("taken for a success, but it decodes to %v, %v", slow, err)
			}
		} else if r := results[0]; len(results) != 1 || strings.Contains(r.describe("logs"), "\n") {
			t.Errorf("read %q", r.describe("logs"))
		}
	})
}

// BenchmarkReplyOfRepeats reads the reply to a batch that has all been delivered before.
func BenchmarkReplyOfRepeats(b *testing.B) {
	const items = 1000
	const item = `{"create":{"_index":"logs-2024.03.05","_id":"0123456789abcdef0123456789abcdef","status":409,"error":{` +
		`"type":"version_conflict_engine_exception",` +
		`"reason":"[0123456789abcdef0123456789abcdef]: version conflict, document already exists (current version [1])"}}}`
	reply := []byte(`{"items":[` + strings.Repeat(item+",", items-1) + item + "]}")
	b.ReportAllocs()
	for b.Loop() {
		_, err := decodeReply(reply, items)
		must(b, err)
	}
}
