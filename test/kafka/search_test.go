//go:build integration

package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/servers"
)

// search is set by the first test that needs it. Those tests are not parallel.
var search *servers.Elasticsearch

func searchURL(t testing.TB) string {
	t.Helper()
	if search == nil {
		var err error
		search, err = servers.SharedElasticsearch(context.Background())
		check(t, err)
	}
	return search.URL
}

func closeSearch() {
	if search != nil {
		_ = search.Close()
	}
}

func searchKeys(t testing.TB, index string) string {
	return fmt.Sprintf("type = 'elasticsearch'\nurls = ['%s']\nindex = '%s'\n", searchURL(t), index)
}

// askSearch makes a request that must succeed.
func askSearch(t testing.TB, method, path, body string) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, searchURL(t)+path, strings.NewReader(body))
	check(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	check(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s", method, path, reply)
	}
	return reply
}

// documents returns up to 10,000 documents, in the form of numbered.
func documents(t testing.TB, index string) (all []string) {
	t.Helper()
	askSearch(t, "POST", "/"+index+"/_refresh", "")
	var reply struct {
		Hits struct {
			Hits []struct {
				Source struct{ N int } `json:"_source"`
			}
		}
	}
	check(t, json.Unmarshal(askSearch(t, "POST", "/"+index+"/_search", `{"size": 10000}`), &reply))
	for _, hit := range reply.Hits.Hits {
		all = append(all, numbered(hit.Source.N, hit.Source.N+1)...)
	}
	return all
}
