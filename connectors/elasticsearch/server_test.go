//go:build integration

package elasticsearch

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/servers"
)

var versions = []string{servers.Elasticsearch7, servers.Elasticsearch8}

// The real server's limits are lowered, so that tests reach them cheaply.
var smallLimits = map[string]string{"http.max_content_length": "1mb", "indexing_pressure.memory.limit": "800kb"}

func TestRealServer(t *testing.T) {
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			es := server{servers.ForTest(t, servers.StartElasticsearch, servers.ElasticsearchConfig{Version: version, Settings: smallLimits}), http.DefaultClient}
			for _, scenario := range []struct {
				name string
				run  func(*testing.T, server)
			}{
				{"a redelivery adds nothing", testRedelivery},
				{"what check says of repeats holds", testRepeats},
				{"any body becomes one document", testBodies},
				{"Flume's shapes", testFlumeShapes},
				{"bad documents are rejected alone", testBadDocuments},
				{"also in an ingest pipeline", testBadDocumentsInAPipeline},
				{"bad index names are rejected alone", testBadIndexNames},
				{"large requests are split", testLargeRequests},
				{"data streams", testDataStreams},
				{"the built-in template types fields and rejects none", testLogsTemplate},
				{"the template of someone else stays", testTemplateOwnership},
				{"a template makes a data stream and takes over none", testTemplatesOfDataStreams},
				{"an update keeps its document's time", testTimesOfUpdates},
				{"only refused items are resent", testPartialRefusal},
				{"faults of the destination reject nothing", testDestinationFaults},
				{"upserts and deletes", testChanges},
				{"versions discard stale changes", testVersions},
				{"a late change never undoes a later one", testLateChanges},
				{"offsets order the changes of one log", testOffsets},
				{"a wrong clock discards no change", testWrongClock},
				{"a repeat after a rollover adds nothing", testRollover},
				{"a missing shard holds back only its own events", testMissingShard},
				{"a stop and a crash lose and repeat nothing", testOutages},
			} {
				t.Run(scenario.name, func(t *testing.T) { scenario.run(t, es) })
			}
		})
	}
}

// server is a real node, as its administrator sees it.
type server struct {
	*servers.Elasticsearch
	client *http.Client
}

// do makes a request, such as "PUT /logs", that must succeed.
func (es server) do(t *testing.T, call, body string) []byte {
	t.Helper()
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, es.URL+path, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := es.client.Do(request)
	must(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode/100 != 2 {
		t.Fatalf("%s: %s: %s", call, response.Status, reply)
	}
	return reply
}

// documents returns the source of up to 10,000 documents, sorted.
func (es server) documents(t *testing.T, index string) (sources []string) {
	t.Helper()
	es.do(t, "POST /"+index+"/_refresh", "")
	var reply struct {
		Hits struct {
			Hits []struct {
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	must(t, json.Unmarshal(es.do(t, "GET /"+index+"/_search?size=10000", ""), &reply))
	for _, hit := range reply.Hits.Hits {
		sources = append(sources, string(hit.Source))
	}
	slices.Sort(sources)
	return sources
}

func (es server) wantDocuments(t *testing.T, index string, want ...string) {
	t.Helper()
	if got := es.documents(t, index); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("%s holds %d documents, want %d:\n got %.200q\nwant %.200q", index, len(got), len(want), got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

func bodies(events []event) (all []string) {
	for _, e := range events {
		all = append(all, e[0])
	}
	return all
}
