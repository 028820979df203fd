//go:build integration

package elasticsearch

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/recordid"
	"github.com/sluice-stream/sluice/pipeline"
)

var longAgo = time.Now().Add(-24 * time.Hour)

// arrived returns an event that entered the agent so many seconds after longAgo.
func arrived(second int, body string, headers ...string) event {
	stamp := longAgo.Add(time.Duration(second) * time.Second).UnixNano()
	return append(event{body, pipeline.ArrivalHeader, strconv.FormatInt(stamp, 10)}, headers...)
}

// Each pair of actions is tried in reverse order, by two sinks that share only the server.
func testLateChanges(t *testing.T, es server) {
	es.do(t, "PUT /late", `{"settings":{"gc_deletes":"0s"}}`)
	actions := []string{"index", "update", "create", "delete"}
	var first, early, late []event
	want := []string{`{"never changed again":true}`}
	for _, a := range actions {
		for _, b := range actions {
			key := a + " " + b
			document := fmt.Sprintf(`{"later":%q}`, key)
			early = append(early, arrived(2, `{"earlier":true}`, "key", key, "op", a))
			late = append(late, arrived(3, document, "key", key, "op", b))
			if b == "delete" {
				first = append(first, arrived(1, "{}", "key", key))
			} else {
				want = append(want, document)
			}
		}
	}
	early = append(early, arrived(2, want[0], "key", "alone", "op", "update"))
	wantDelivered(t, attempt(t, open(t, es.URL, "late", keyed), batchOf(append(first, late...)...)))
	es.do(t, "POST /late/_refresh", "")

	s := open(t, es.URL, "late", keyed)
	const mergeBeforeMerge = 5
	wantRejected(t, attempt(t, s, batchOf(early...)), map[int]string{mergeBeforeMerge: "a later merge"})
	es.wantDocuments(t, "late", want...)
	if got := s.repeats.Load(); got != 15 {
		t.Errorf("counted %d stale changes, want 15", got)
	}
}

func testOffsets(t *testing.T, es server) {
	s := open(t, es.URL, "offsets", keyed, func(s *sink) { s.VersionHeader = "offset" })
	for second, c := range []struct {
		log     string
		epoch   int32
		offset  int64
		applied bool
	}{
		{"first", 0, 50, true},
		{"first", 0, 40, false}, // read again
		{"first", 1, 30, true},  // after an unclean election
		{"first", 0, 50, false},
		{"made again", 0, 1, true},
		{"made again", 0, 0, false},
	} {
		document := fmt.Sprintf(`{"n":%d}`, second)
		want := []string{document}
		if !c.applied {
			want = es.documents(t, "offsets")
		}
		b := batchOf(arrived(second, document, "key", "k", "partition", "0", "offset", fmt.Sprint(c.offset)))
		b.At(0).SetID(recordid.New(pipeline.DeriveID(c.log), c.epoch, c.offset))
		wantDelivered(t, attempt(t, s, b))
		es.wantDocuments(t, "offsets", want...)
	}

	s = open(t, es.URL, "offsets", keyed, func(s *sink) { s.VersionHeader = "serial" })
	wantFate(t, attempt(t, s, batchOf(event{"{}", "key", "k", "serial", "7"})), 1, "suspect after a wait", "has a time for its version")
}

func testWrongClock(t *testing.T, es server) {
	const tomorrow = 2 * 24 * 3600
	wantDelivered(t, attempt(t, open(t, es.URL, "skewed", keyed), batchOf(arrived(tomorrow, `{"n":0}`, "key", "k"))))
	wantDelivered(t, attempt(t, open(t, es.URL, "skewed", keyed), batchOf(arrived(1, `{"n":1}`, "key", "k"), arrived(2, `{"n":2}`, "key", "k"))))
	es.wantDocuments(t, "skewed", `{"n":2}`)
}
