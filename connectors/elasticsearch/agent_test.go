package elasticsearch

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// setup describes an agent whose source "in" feeds the sink "search", which has these keys.
func setup(keys string, args ...any) agenttest.Setup {
	return agenttest.Setup{Components: []pipeline.Definition{Sink}, Config: `
[sources.in]
type = "feed"
channels = ["events"]
[channels.events]
type = "memory"
[sinks.search]
type = "elasticsearch"
channel = "events"
` + fmt.Sprintf(keys, args...)}
}

func TestSample(t *testing.T) {
	agenttest.CheckSample(t, Sink, "README.md")
	_, keys, _ := strings.Cut(sample, "channel = \"events\"\n")
	must(t, agenttest.Check(t, setup("%s", keys)))
}

func TestChangesByIDCannotBeMadeParallel(t *testing.T) {
	const keys = "urls = [%q]\nindex = 'logs'\nparallel = 2\n"
	must(t, agenttest.Check(t, setup(keys, unusedURL)))
	if err := agenttest.Check(t, setup(keys+"id_header = 'key'", unusedURL)); !strings.Contains(fmt.Sprint(err), "parallel") {
		t.Errorf("got %v, want a mistake in the key parallel", err)
	}
}

func TestTheAgentRetriesAndSetsAside(t *testing.T) {
	var busy, stored atomic.Int64
	server := serve(t, answering(t, func(c change) string {
		switch {
		case c.document["bad"] != nil:
			return `{"status":400,"error":{"type":"mapper_parsing_exception","reason":"failed to parse field [bad]"}}`
		case c.document["message"] != nil && busy.Add(1) < 3:
			return overloaded
		}
		stored.Add(1)
		return accepted
	}))
	a := agenttest.Start(t, setup("urls = [%q]\nindex = 'logs-%%Y'", strings.Replace(server.URL, "//", "//ann:hunter2@", 1)))
	a.Feed("in", agenttest.Lines(`{"good":1}`, `{"bad":1}`, "text")...)
	agenttest.Eventually(t, "two documents", func() bool { return stored.Load() >= 2 })
	must(t, a.Stop())

	letters := a.DeadLetters()
	if stored.Load() != 2 || len(letters) != 1 || !strings.Contains(letters[0].Reason, "field [bad]") {
		t.Errorf("stored %d documents, with the dead letters %+v", stored.Load(), letters)
	}
	if log := a.Log(); !strings.Contains(log, "queue is full") || strings.Contains(log, "hunter2") {
		t.Errorf("want the cause and no password in the log:\n%s", log)
	}
}
