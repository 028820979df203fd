package elasticsearch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// aliased returns the handlers of a server whose alias "logs" writes to landed, and whose other indexes all hold the
// id "42". The items that name an index directly are sent to direct.
func aliased(t *testing.T, writtenTo string, others []string, taken bool, direct chan<- string) map[string]http.HandlerFunc {
	var hits []string
	for _, index := range others {
		hits = append(hits, fmt.Sprintf(`{"_index":%q,"_id":"42"}`, index))
	}
	return map[string]http.HandlerFunc{
		"_resolve": replying(200, fmt.Sprintf(`{"aliases":[{"indices":["%s",%q]}]}`, strings.Join(others, `","`), writtenTo)),
		"_refresh": replying(200, "{}"),
		"_search":  replying(200, `{"hits":{"hits":[`+strings.Join(hits, ",")+`]}}`),
		"_bulk": answering(t, func(c change) string {
			switch {
			case c.Index != "logs":
				direct <- c.action + " " + c.Index
			case taken:
				return fmt.Sprintf(`{"_index":%q,"_id":%q,"status":409,"error":{"type":"version_conflict_engine_exception"}}`, writtenTo, c.ID)
			}
			return fmt.Sprintf(`{"_index":%q,"_id":%q,"status":201}`, writtenTo, c.ID)
		}),
	}
}

func creating(s *sink) {
	s.IDHeader = "key"
	s.Action = "create"
}

func TestOnlyTheCopyThatAWriteMadeAfterARolloverIsDeleted(t *testing.T) {
	for _, c := range []struct {
		writtenTo, others string
		taken, deleted    bool
	}{
		{writtenTo: "logs-live", others: "logs-archive logs-eu"},
		{writtenTo: "logs-000002", others: "archive-000001 logs-eu-000001 logs-1001-000001"},
		{writtenTo: "logs-202402", others: "logs-202401"},
		{writtenTo: "logs-000001", others: "logs-000002"},
		{writtenTo: "logs-000002", others: "logs-000001", taken: true},
		{writtenTo: "logs-000003", others: "logs-000001 logs-000002", deleted: true},
		{writtenTo: "logs-2024.02.01-000002", others: "logs-2024.01.31-000001", deleted: true},
	} {
		t.Run(c.writtenTo+" beside "+c.others, func(t *testing.T) {
			direct := make(chan string, 10)
			server := serve(t, routing(aliased(t, c.writtenTo, strings.Fields(c.others), c.taken, direct)))
			s := open(t, server.URL, "logs", creating)
			wantDelivered(t, attempt(t, s, batchOf(event{"{}", "key", "42"})))
			var got, want []string
			for len(direct) > 0 {
				got = append(got, <-direct)
			}
			if c.deleted {
				want = []string{"delete " + c.writtenTo}
			}
			if !slices.Equal(got, want) {
				t.Errorf("the sink sent %q, want %q", got, want)
			}
			if n := s.env.Metrics.Counter("removed_copies").Load(); n != int64(len(want)) {
				t.Errorf("counted %d removed copies, want %d", n, len(want))
			}
		})
	}
}

func TestABrokenOlderIndexHoldsBackNoEvent(t *testing.T) {
	silent := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	for name, c := range map[string]struct {
		api     string
		handler http.HandlerFunc
	}{
		"a silent refresh": {"_refresh", silent},
		"a silent search":  {"_search", silent},
		"a failing search": {"_search", replying(503, `{"error":{"type":"search_phase_execution_exception"}}`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int64
			handlers := aliased(t, "logs-000002", []string{"logs-000001"}, false, nil)
			handlers[c.api] = func(w http.ResponseWriter, r *http.Request) {
				calls.Add(1)
				c.handler(w, r)
			}
			s := open(t, serve(t, routing(handlers)).URL, "logs")
			for range 2 {
				ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
				err := s.Write(ctx, batchOf(event{"{}"}))
				cancel()
				must(t, err)
			}
			if c.api == "_refresh" && (calls.Load() > 1 || s.nodes.down.Load() > 0) {
				t.Errorf("%d refreshes, and %d nodes are down", calls.Load(), s.nodes.down.Load())
			}
		})
	}
}
