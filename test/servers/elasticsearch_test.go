//go:build integration

package servers

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestElasticsearchKeepsDocumentsAcrossRestarts(t *testing.T) {
	for _, version := range []string{Elasticsearch7, Elasticsearch8} {
		t.Run(version, func(t *testing.T) {
			search := ForTest(t, StartElasticsearch, ElasticsearchConfig{
				Version:  version,
				Settings: map[string]string{"cluster.name": "weir"},
			})
			expect(t, "GET", search.URL+"/_cat/nodes?h=version", "", version)
			expect(t, "GET", search.URL+"/_cluster/health", "", `"cluster_name":"weir"`)
			expect(t, "PUT", search.URL+"/logs/_doc/1", `{"line":"one"}`, `"result":"created"`)

			restart(t, &search.server, search.Kill)
			expect(t, "GET", search.URL+"/logs/_source/1", "", `{"line":"one"}`)

			must(t, search.Stop())
			if log := search.processes[0].output(); !strings.Contains(log, "] closed") {
				t.Errorf("the node did not shut down cleanly:\n%s", tail(log))
			}
		})
	}
}

// expect sends a request and checks that the answer contains want.
func expect(t *testing.T, method, url, body, want string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	req.Header.Set("Content-Type", "application/json")
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	must(t, err)
	if !strings.Contains(string(got), want) {
		t.Fatalf("%s %s: got %s, want %s in it", method, url, got, want)
	}
}
