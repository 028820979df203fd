package elasticsearch

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// stampIn returns the stamp of an arrival that is so far from now.
func stampIn(d time.Duration) string { return strconv.FormatInt(time.Now().Add(d).UnixNano(), 10) }

func lateMerge() *pipeline.Batch {
	return batchOf(event{`{"price":1}`, "key", "k", "op", "update", pipeline.ArrivalHeader, stampIn(-time.Hour)})
}

func TestAMergeWaitsForAMissingShard(t *testing.T) {
	server := serve(t, replying(200, `{"docs":[{"found":false},{"error":{"type":"no_shard_available_action_exception"}}]}`))
	wantFate(t, attempt(t, open(t, server.URL, "docs", keyed), lateMerge()), 1, "postponed", "no_shard_available")
}

func TestAMergeThatAnotherOvertookIsRejected(t *testing.T) {
	b := lateMerge()
	b.At(0).SetID(pipeline.DeriveID("late"))
	other := pipeline.DeriveID("other")
	for name, c := range map[string]struct {
		event           pipeline.ID
		action, version string
		fate            string
	}{
		"by another merge":                  {other, "update", "1", "rejected"},
		"by itself":                         {b.At(0).ID(), "update", "1", "delivered"},
		"by a delete":                       {other, "delete", "1", "delivered"},
		"by a merge and then a replacement": {other, "update", stampIn(-time.Second), "delivered"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, replying(200, fmt.Sprintf(
				`{"docs":[{"found":true,"_version":%s,"_source":{"event":"%s","action":%q,"position":-1}},{"found":true,"_version":%s}]}`,
				stampIn(-time.Minute), c.event, c.action, c.version)))
			s := open(t, server.URL, "docs", keyed)
			outcomes := attempt(t, s, b)
			if got := fateOf(outcomes, 0); got != c.fate {
				t.Fatalf("the merge was %s, want it %s", got, c.fate)
			}
			if counted := s.repeats.Load() == 1; counted == strings.Contains(outcomes.Rejected[0], "later merge") {
				t.Errorf("counted %d repeats, and rejected %v", s.repeats.Load(), outcomes.Rejected)
			}
		})
	}
}

func TestAFreshChangeIsAppliedAfterOneFromAFastClock(t *testing.T) {
	future := stampIn(time.Hour)
	var items atomic.Int64
	server := serve(t, routing(map[string]http.HandlerFunc{
		"_mget": replying(200, `{"docs":[{"found":false}]}`),
		"_bulk": answering(t, func(change) string {
			if items.Add(1) == 2 {
				return `{"status":409,"error":{"type":"version_conflict_engine_exception","reason":"current version [` + future + `] is higher"}}`
			}
			return accepted
		}),
	}))
	s := open(t, server.URL, "docs", keyed)
	for _, stamp := range []string{future, stampIn(0)} {
		wantDelivered(t, attempt(t, s, batchOf(event{"{}", "key", "k", pipeline.ArrivalHeader, stamp})))
	}
	if items.Load() != 3 || s.repeats.Load() != 0 {
		t.Errorf("sent %d items and discarded %d, want the fresh change sent again", items.Load(), s.repeats.Load())
	}
	if !s.outdates(s.newest.Load(), place{version: time.Now().Add(time.Minute).UnixNano()}) {
		t.Error("two changes from the fast clock have lost their order")
	}
}

func TestHealthSaysWhatTheChangesIndexNeeds(t *testing.T) {
	const denied = `{"status":403,"error":{"type":"security_exception","reason":"unauthorized"}}`
	for name, refuse := range map[string]http.HandlerFunc{
		"the item is refused":    replying(200, `{"items":[{"index":`+denied+`}]}`),
		"the request is refused": replying(403, denied),
	} {
		t.Run(name, func(t *testing.T) {
			var refusals atomic.Int64
			server := serve(t, routing(map[string]http.HandlerFunc{
				"_mget": replying(200, `{"docs":[{"found":false},{"found":false}]}`),
				"_bulk": func(w http.ResponseWriter, r *http.Request) {
					changes, err := readBulk(r)
					if err == nil && changes[0].Index == "sluice-changes" {
						refusals.Add(1)
						refuse(w, r)
						return
					}
					fmt.Fprintf(w, `{"items":[{"update":%s}]}`, accepted)
				},
			}))
			a := agenttest.Start(t, setup("urls = [%q]\nindex = 'logs'\nid_header = 'key'\naction = 'update'\n"+
				"max_wait = '1ms'\nmax_backoff = '10ms'\n[agent]\nshutdown_timeout = '100ms'", server.URL))
			a.Feed("in", agenttest.Event{Body: "{}", Headers: map[string]string{"key": "k"}})
			agenttest.Eventually(t, "the record is refused again and again", func() bool { return refusals.Load() > 5 })
			health := fmt.Sprint(a.Status().Problems)
			for _, want := range []string{"sluice-changes", "create_index, read and write", "changes_index"} {
				if !strings.Contains(health, want) {
					t.Errorf("health lacks %q: %s", want, health)
				}
			}
			if letters := a.DeadLetters(); len(letters) > 0 {
				t.Errorf("the dead letters are %+v", letters)
			}
		})
	}
}
