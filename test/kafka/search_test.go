//go:build integration

package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/sluice-stream/sluice/test/servers"
)

// usedSearch is set by the first test that needs it. Those tests are not parallel.
var usedSearch *servers.Elasticsearch

func search(t testing.TB) *servers.Elasticsearch {
	t.Helper()
	if usedSearch == nil {
		var err error
		usedSearch, err = servers.SharedElasticsearch(context.Background())
		must(t, err)
	}
	return usedSearch
}

func closeSearch() {
	if usedSearch != nil {
		_ = usedSearch.Close()
	}
}

func searchKeys(t testing.TB, index string) string {
	return fmt.Sprintf("type = 'elasticsearch'\nurls = ['%s']\nindex = '%s'\n", search(t).URL, index)
}

// documents returns up to 10,000 documents, in the form of numbered.
func documents(t testing.TB, index string) (all []string) {
	t.Helper()
	for _, source := range search(t).Documents(t, index) {
		var document struct{ N int }
		must(t, json.Unmarshal([]byte(source), &document))
		all = append(all, numbered(document.N, document.N+1)...)
	}
	return all
}
