//go:build integration

package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/accesslog"
)

// index reads one index of a real Elasticsearch.
type index struct {
	t            *testing.T
	server, name string
}

func (x index) post(path, body string, reply any) (found bool) {
	x.t.Helper()
	response, err := http.Post(x.server+path, "application/json", strings.NewReader(body))
	if err != nil {
		x.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(reply) == nil
}

// count is 0 until the index exists.
func (x index) count() int {
	var reply struct{ Count int }
	x.post("/"+x.name+"/_refresh", "", new(any))
	x.post("/"+x.name+"/_count", "", &reply)
	return reply.Count
}

// documents returns every document, as the filter wrote it.
func (x index) documents() (all []string) {
	x.t.Helper()
	x.count()
	for path, body := "/"+x.name+"/_search?scroll=1m", `{"size": 10000, "sort": ["_doc"]}`; ; path = "/_search/scroll" {
		var reply struct {
			Scroll string `json:"_scroll_id"`
			Hits   struct {
				Hits []struct {
					Source accesslog.Request `json:"_source"`
				}
			}
		}
		if !x.post(path, body, &reply) {
			x.t.Fatalf("cannot read the index %s", x.name)
		} else if len(reply.Hits.Hits) == 0 {
			return all
		}
		for _, hit := range reply.Hits.Hits {
			all = append(all, hit.Source.JSON())
		}
		body = `{"scroll": "1m", "scroll_id": "` + reply.Scroll + `"}`
	}
}
