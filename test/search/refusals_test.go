//go:build integration

package search

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// passBy sends an event that the server refuses, and then one that it takes. The second must arrive while the first
// waits, and the first must become a dead letter once it has waited for long enough.
func passBy(t *testing.T, config, prefix, refused, reason, sound string) binary.Shell {
	s := binary.In(t, map[string]string{"in.log": binary.Text(refused), "agent.toml": config})
	p := s.Start(t, "run", "agent.toml")
	p.AwaitLog(reason)
	if strings.Contains(p.Stderr(), "delivery is failing") {
		t.Fatal("one event has stopped the sink")
	}
	s.Append(t, "in.log", binary.Text(sound))
	p.Until("the sound event arrives", func() bool { return len(elasticsearch.Documents(t, prefix+"*")) == 1 })
	if got := letters(t, s); len(got) > 0 {
		t.Fatalf("the refused event did not wait: %q", got)
	}
	p.Stop()

	s.Append(t, "agent.toml", "max_wait = '100ms'")
	s.Append(t, "in.log", binary.Text(sound))
	drain(t, s)
	wantDocuments(t, prefix, sound, sound)
	binary.WantText(t, strings.Join(letters(t, s), "\n"), reason)
	return s
}

func TestAnIndexWithAWriteBlockHoldsBackOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	elasticsearch.Do(t, "PUT /daily-2024.01.01", `{"settings":{"blocks.write":true}}`)
	elasticsearch.Do(t, "PUT /daily-2024.01.02", "")
	const (
		late   = `{"time":"2024-01-01T23:59:59Z"}`
		timely = `{"time":"2024-01-02T00:00:00Z"}`
	)
	config := tailed + `interceptors.first = { type = "json_extract", headers.timestamp = "time" }` + sink(`index = "daily-%Y.%m.%d"`)
	s := passBy(t, config, "daily-", late, "cluster_block_exception", timely)

	elasticsearch.Do(t, "PUT /daily-2024.01.01/_settings", `{"index.blocks.write":false}`)
	s.Run(t, 0, "dlq", "replay", "agent.toml")
	wantDocuments(t, "daily-", late, timely, timely)
}

func TestAnEventThatIsRefusedInUnknownWordsDoesNotStopTheSink(t *testing.T) {
	t.Parallel()
	elasticsearch.Do(t, "PUT /vectors", "")
	vector := "[" + strings.Repeat("0.5,", 99) + "0.5]"
	passBy(t, untouched+sink(`index = "vectors"`), "vectors", `{"v":[`+vector+","+vector+"]}", "Mapper for [v] conflicts", `{"n":1}`)
}

func TestAnIndexThatTakesNothingDeadLettersNothing(t *testing.T) {
	t.Parallel()
	elasticsearch.Do(t, "PUT /strict", `{"mappings":{"dynamic":"strict"}}`)
	lines := binary.Numbered(`{"n":%d}`, 0, 200)
	s := binary.In(t, map[string]string{"in.log": binary.Text(lines...), "agent.toml": untouched + sink(`index = "strict"`)})
	p := s.Start(t, "run", "agent.toml")
	p.Until("the events are refused", func() bool {
		return strings.Contains(p.Stderr(), "postponed") || strings.Contains(p.Stderr(), "dead-lettered")
	})
	if got := letters(t, s); len(got) > 0 {
		t.Fatalf("%d events are dead letters", len(got))
	}
	p.Stop()
	elasticsearch.Do(t, "PUT /strict/_mapping", `{"dynamic":true}`)
	drain(t, s)
	wantDocuments(t, "strict", lines...)
}

// Elasticsearch 8.17 has no failure store, so a stand-in gives the reply that the manual of version 9 shows.
func TestDocumentsInAFailureStoreAreNotCalledDelivered(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/_bulk" {
			fmt.Fprint(w, "{}")
			return
		}
		used := ""
		if strings.Contains(r.URL.Query().Get("filter_path"), "items.*.failure_store") {
			used = `"failure_store":"used",`
		}
		fmt.Fprintf(w, `{"items":[{"create":{"_index":".ds-logs-2025.05.01-000001","_id":"a","status":201}},`+
			`{"create":{"_index":".fs-logs-2025.05.01-000002","_id":"b",%s"status":201}}]}`, used)
	}))
	defer server.Close()
	config := strings.Replace(untouched+sink("index = 'logs'\ndata_stream = true"), elasticsearch.URL, server.URL, 1)
	log := drain(t, binary.In(t, map[string]string{"in.log": binary.Text("taken", "refused"), "agent.toml": config}))
	binary.WantText(t, log, "2 events read and 1 delivered")
	binary.WantText(t, log, "with 1 more refused and put in a failure store")
	binary.WantText(t, log, "::failures")
}
