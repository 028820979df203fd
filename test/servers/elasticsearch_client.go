package servers

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Do makes a request, such as "PUT /logs", that must succeed, and returns the reply.
func (e *Elasticsearch) Do(t testing.TB, call, body string) []byte {
	t.Helper()
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, e.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // an idle connection would fail a test's check for leaked goroutines
	response, err := e.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if response.StatusCode/100 != 2 {
		t.Fatalf("%s: %s: %s", call, response.Status, reply)
	}
	return reply
}

// Documents returns the sources of up to 10,000 documents of an index or a pattern, sorted.
func (e *Elasticsearch) Documents(t testing.TB, index string) (sources []string) {
	t.Helper()
	e.Do(t, "POST /"+index+"/_refresh", "")
	var reply struct {
		Hits struct {
			Hits []struct {
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	if err := json.Unmarshal(e.Do(t, "GET /"+index+"/_search?size=10000", ""), &reply); err != nil {
		t.Fatal(err)
	}
	for _, hit := range reply.Hits.Hits {
		sources = append(sources, string(hit.Source))
	}
	slices.Sort(sources)
	return sources
}
