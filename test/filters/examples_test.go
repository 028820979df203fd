//go:build integration

package filters

import (
	"os"
	"path/filepath"
	"testing"
)

const examples = checkout + "/examples/filters"

func TestEveryExamplePassesItsCases(t *testing.T) {
	entries, err := os.ReadDir(examples)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		dir := filepath.Join(examples, entry.Name())
		t.Run(entry.Name(), func(t *testing.T) {
			user := terminal{T: t, dir: dir}
			user.sluice(0, "", "filter", "build") // its SDK is outside it, so a change there does not make it stale
			user.sluice(0, "", "filter", "test")
		})
	}
}

func TestRunPrintsRoutesAndCounters(t *testing.T) {
	user := terminal{T: t, dir: examples}
	events, _ := user.sluice(0, `{"status":404}`, "filter", "run", "route-status-rust", "--param", "from=400", "--json")
	user.contains(events, `{"body":"{\"status\":404}","routes":["all","errors"]}`)

	events, log := user.sluice(0, `{"host":"db-1"}`+"\n{}", "filter", "run", "lookup-go", "--file", "table=lookup-go/hosts.csv", "--json")
	user.contains(events, `"headers":{"team":"payments"}`)
	user.contains(log, "counter misses = 1\n")
}
