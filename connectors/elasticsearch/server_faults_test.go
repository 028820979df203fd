//go:build integration

package elasticsearch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// With ids made by the server, an item that was sent twice would show as a copy.
func testPartialRefusal(t *testing.T, es server) {
	es.do(t, "PUT /part-full", `{"settings":{"blocks.read_only_allow_delete":true}}`)
	events := numbered(100, "part", "free")
	for i := 5; i < 100; i += 10 {
		events[i][2] = "full"
	}
	s := open(t, es.URL, "part-%{part}", func(s *sink) { s.AutoID = true })
	b := batchOf(events...)
	outcomes := attempt(t, s, b)
	wantFate(t, outcomes, 10, "postponed", "429")

	es.do(t, "PUT /part-full/_settings", `{"index.blocks.read_only_allow_delete":null}`)
	wantDelivered(t, attempt(t, s, pendingOf(b, outcomes)))
	es.wantDocuments(t, "part-*", bodies(events)...)
}

func testDestinationFaults(t *testing.T, es server) {
	setting := func(name, value string) string {
		return fmt.Sprintf(`PUT /_cluster/settings {"persistent":{%q:%s}}`, name, value)
	}
	alias := func(write bool) string {
		return fmt.Sprintf(`POST /_aliases {"actions":[{"add":{"index":"behind","alias":"aliased","is_write_index":%t}}]}`, write)
	}
	for _, c := range []struct {
		index, pipeline, cause string
		breaks                 []string
		repair                 string
	}{
		{"closed", "", "index_closed_exception", []string{"PUT /closed", "POST /closed/_close"}, "POST /closed/_open"},
		{"blocked", "", "cluster_block_exception", []string{`PUT /blocked {"settings":{"blocks.write":true}}`}, `PUT /blocked/_settings {"index.blocks.write":false}`},
		{"frozen", "", "cluster_block_exception", []string{setting("cluster.blocks.read_only", "true")}, setting("cluster.blocks.read_only", "null")},
		{"unmade", "", "index_not_found_exception", []string{setting("action.auto_create_index", "false")}, setting("action.auto_create_index", "null")},
		{"crowded", "", "shards open", []string{setting("cluster.max_shards_per_node", "1")}, setting("cluster.max_shards_per_node", "null")},
		{"aliased", "", "no write index", []string{"PUT /behind", alias(false)}, alias(true)},
		{"piped", "enrich", "pipeline with id [enrich] does not exist", nil, `PUT /_ingest/pipeline/enrich {"processors":[]}`},
	} {
		t.Run(c.index, func(t *testing.T) {
			do := func(step string) {
				words := append(strings.SplitN(step, " ", 3), "")
				es.do(t, words[0]+" "+words[1], words[2])
			}
			for _, step := range c.breaks {
				do(step)
			}
			events := numbered(3)
			s := open(t, es.URL, c.index, func(s *sink) { s.Pipeline = c.pipeline })
			b := batchOf(events...)
			outcomes := attempt(t, s, b)
			do(c.repair)
			fate := "suspect after a wait"
			if c.index == "frozen" { // the whole request is refused
				fate = "retried"
			}
			wantFate(t, outcomes, 3, fate, c.cause)
			wantDelivered(t, attempt(t, s, b))
			es.wantDocuments(t, c.index, bodies(events)...)
		})
	}
}

func testMissingShard(t *testing.T, es server) {
	es.do(t, "PUT /shard-lost?wait_for_active_shards=0", `{"settings":{"routing.allocation.require._name":"no such node"}}`)
	defer es.do(t, "DELETE /shard-lost", "")
	es.do(t, "PUT /shard-sound", `{"mappings":{"enabled":false}}`)
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	err := open(t, es.URL, "shard-%{to}").Write(ctx, batchOf(event{`{"n":0}`, "to", "lost"}, event{`{"n":1}`, "to", "sound"}))
	outcomes, ok := errors.AsType[*pipeline.Outcomes](err)
	if !ok {
		t.Fatalf("got %v, want an outcome for each event", err)
	}
	wantFate(t, *outcomes, 1, "postponed", "unavailable_shards_exception")
	es.wantDocuments(t, "shard-sound", `{"n":1}`)
}
