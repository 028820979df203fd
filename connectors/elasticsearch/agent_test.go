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

func TestByDefaultADocumentHasATimeThatARetryKeeps(t *testing.T) {
	var sent []string
	var stored atomic.Int64
	server := serve(t, answering(t, func(c change) string {
		sent = append(sent, string(c.document["@timestamp"]))
		if len(sent) == 1 {
			return overloaded
		}
		stored.Add(1)
		return accepted
	}))
	a := agenttest.Start(t, setup("urls = [%q]\nindex = 'logs'", server.URL))
	a.Feed("in", agenttest.Event{Body: `{"card":****1111}`, Headers: map[string]string{"timestamp": "noon"}})
	agenttest.Eventually(t, "the document", func() bool { return stored.Load() == 1 })
	must(t, a.Stop())

	if len(sent) != 2 || sent[0] == "" || sent[0] != sent[1] {
		t.Errorf("sent the times %q", sent)
	}
	if log := a.Log(); !strings.Contains(log, "not valid JSON") || !strings.Contains(log, "no date") || strings.Contains(log, "card") {
		t.Errorf("want both flaws and no payload in the log:\n%s", log)
	}
}

func TestOnlyStoredDocumentsCountAsFlawed(t *testing.T) {
	answer := overloaded
	server := serve(t, answering(t, func(change) string { return answer }))
	s := open(t, server.URL, "logs", func(s *sink) { s.AddTimestamp = true })
	b := batchOf(event{`{"cut":`}, event{` {"a":1}}`}, event{`text`}, event{`{"@timestamp":"soon"}`})
	wantPending(t, attempt(t, s, b), 4, "queue is full")
	answer = accepted
	wantDelivered(t, attempt(t, s, b))
	if s.invalidJSON.Load() != 2 || s.invalidTimes.Load() != 1 {
		t.Errorf("counted %d as invalid JSON and %d invalid times", s.invalidJSON.Load(), s.invalidTimes.Load())
	}
}
