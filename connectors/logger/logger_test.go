package logger

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Sink, "README.md") }

func TestEveryEventIsLoggedAsText(t *testing.T) {
	a := agenttest.Start(t, agenttest.Setup{Components: []pipeline.Definition{Sink}, Config: `
		sources.in = { type = "feed", channels = "c" }
		channels.c.type = "memory"
		sinks.out = { type = "logger", channel = "c", max_bytes = "6B" }`})
	a.Feed("in", slices.Repeat([]agenttest.Event{{Body: "\x1b[2J\nand more", Headers: map[string]string{"host": "a b"}}}, 100)...)
	if err := a.Stop(); err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(a.Log(), `msg=event sink=out headers.host="a b" bytes=13 body="\x1b[2J\na"`+"\n"); n != 100 {
		t.Errorf("%d events are in the log:\n%s", n, a.Log())
	}
}
