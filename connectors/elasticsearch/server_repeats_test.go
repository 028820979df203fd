//go:build integration

package elasticsearch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// testRepeats delivers an event twice, and holds the documents against what the sink says of its config.
func testRepeats(t *testing.T, es server) {
	const body = `{"@timestamp":1}`
	twice := func(name, index string, e event, between func(), documents int, says string, options ...func(*sink)) {
		t.Run(name, func(t *testing.T) {
			s := open(t, es.URL, "twice-"+name+index, options...)
			b := batchOf(e)
			wantDelivered(t, attempt(t, s, b))
			between()
			wantDelivered(t, attempt(t, s, b))
			es.wantDocuments(t, "twice-"+name+"*", slices.Repeat([]string{body}, documents)...)
			if got := s.Traits().Repeats; !strings.Contains(got, says) {
				t.Errorf("the sink says: %s", got)
			}
		})
	}
	nothing := func() {}
	later := func() {
		now := time.Now().UnixMilli()
		agenttest.Eventually(t, "the clock moves on", func() bool { return time.Now().UnixMilli() > now })
	}
	rollOver := func(name string) func() {
		return func() { es.do(t, "POST /twice-"+name+"/_rollover", "") }
	}
	plain := event{body}
	withKey := event{body, "key", "k", "offset", "1"}

	twice("fixed", "", plain, nothing, 1, "replaces the document with its event id")
	twice("kept", "", plain, nothing, 1, "discards repeats by event id", func(s *sink) { s.Action = "create" })
	twice("named", "-%{key}", withKey, nothing, 1, "unless a header or field in the index's name differs")
	twice("undated", "-%t", plain, later, 2, "unless the source reads it again once the index's name has moved on")
	twice("dated", "-%t", event{body, "timestamp", "1"}, later, 1, `has no "timestamp" header that stays the same`)
	twice("stored", "-%t", arrived(1, body), later, 1, "unless the source reads it again")
	twice("auto", "", plain, nothing, 2, "adds a second document", func(s *sink) { s.AutoID = true })
	twice("replaced", "", plain, nothing, 1, "replaces the document", func(s *sink) { s.Action = "index" })
	twice("keyed", "", withKey, nothing, 1, `changes the document with its header "key" again`, keyed)
	twice("created", "", withKey, nothing, 1, `discards any event whose header "key"`, func(s *sink) {
		s.IDHeader = "key"
		s.Action = "create"
	})
	twice("versioned", "", withKey, nothing, 1, `discards a change whose header "offset"`, keyed, func(s *sink) { s.VersionHeader = "offset" })

	es.do(t, "PUT /twice-alias-000001", `{"aliases":{"twice-alias":{"is_write_index":true}}}`)
	twice("alias", "", plain, rollOver("alias"), 1, "rolled over in between, and either more than 10 times")
	es.do(t, "PUT /twice-unsearched-000001", `{"aliases":{"twice-unsearched":{"is_write_index":true}}}`)
	twice("unsearched", "", plain, rollOver("unsearched"), 2, "has rolled over in between", func(s *sink) { s.RolloverLookback = 0 })
	if !strings.HasPrefix(string(es.do(t, "GET /_cat/nodes?h=version", "")), "7") { // this distribution of 7 has no data streams
		es.do(t, "PUT /_index_template/twice", `{"index_patterns":["twice-stream"],"data_stream":{}}`)
		twice("stream", "", plain, rollOver("stream"), 1, "discards repeats by event id", func(s *sink) { s.DataStream = true })
	}
}

func testRollover(t *testing.T, es server) {
	es.do(t, "PUT /rolled-000001", `{"settings":{"refresh_interval":-1},"aliases":{"rolled":{"is_write_index":true}}}`)
	s := open(t, es.URL, "rolled")
	events := numbered(3000)
	b := batchOf(events...)
	wantDelivered(t, attempt(t, s, only(b, func(e pipeline.Event) bool { return e.Index() < 1000 })))
	es.do(t, "POST /rolled/_rollover", "")
	es.do(t, "PUT /rolled-000001/_block/write", "")
	wantDelivered(t, attempt(t, s, only(b, func(e pipeline.Event) bool { return e.Index() < 2000 })))
	es.do(t, "POST /rolled/_rollover", "")

	// The blocked index keeps what it has, and the other takes the new content.
	for _, i := range []int{0, 1000} {
		b.At(i).SetBody([]byte(`{"corrected":true}`))
	}
	events[1000][0] = `{"corrected":true}`
	wantDelivered(t, attempt(t, s, b))
	es.wantDocuments(t, "rolled", bodies(events)...)
	es.wantDocuments(t, "rolled-000003", bodies(events[2000:])...)
	if got := fmt.Sprint(s.repeats.Load(), s.replaced.Load()); got != "2000 1000" {
		t.Errorf("repeats and replaced: %s", got)
	}
}
