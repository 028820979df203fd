//go:build integration

package elasticsearch

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// One agent sends logs, four batches at a time, and another changes by id, while the server stops and later crashes.
func testOutages(t *testing.T, es server) {
	const keys = "urls = [%q]\nbatch_size = 20\nmax_backoff = '1s'\nadd_timestamp = false\n"
	logs := agenttest.Start(t, setup(keys+"index = 'outage-logs'", es.URL))
	users := agenttest.Start(t, setup(keys+"index = 'outage-users'\nid_header = 'key'", es.URL))

	lines := bodies(numbered(8000))
	latest := map[string]string{}
	fed := 0
	feed := func(n int) {
		changes := agenttest.Lines(lines[fed : fed+n]...)
		for i := range changes {
			c := &changes[i]
			key := strconv.Itoa((fed + i) % 97)
			c.Headers = map[string]string{"key": key}
			latest[key] = c.Body
			c.NoBody = i%5 == 0
			if c.NoBody {
				delete(latest, key)
			}
		}
		logs.Feed("in", agenttest.Lines(lines[fed:fed+n]...)...)
		users.Feed("in", changes...)
		fed += n
	}
	await := func(what string, done func(*agenttest.Agent) bool) {
		agenttest.Eventually(t, what, func() bool { return done(logs) && done(users) })
	}

	for _, end := range []func() error{es.Stop, es.Kill} {
		before := int64(fed)
		feed(3000)
		await("the first deliveries", func(a *agenttest.Agent) bool { return a.Component("search").Out > before })
		must(t, end())
		feed(1000)
		await("health to show the outage", func(a *agenttest.Agent) bool { return a.Component("search").Health != nil })
		must(t, es.Start(t.Context()))
		await("the backlog to arrive", func(a *agenttest.Agent) bool {
			status := a.Component("search")
			return status.Out == int64(fed) && status.Health == nil
		})
	}
	must(t, logs.Stop())
	must(t, users.Stop())
	es.wantDocuments(t, "outage-logs", lines...)
	es.wantDocuments(t, "outage-users", slices.Collect(maps.Values(latest))...)
}
