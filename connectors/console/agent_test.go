package console

import (
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Sink, "README.md") }

func TestAgentPrintsText(t *testing.T) {
	a := agenttest.Start(t, agenttest.Setup{Components: []pipeline.Definition{Sink}, Config: `
sources.in = { type = "feed", channels = ["main"] }
channels.main = { type = "memory" }
sinks.out = { type = "console", channel = "main" }
`})
	a.Feed("in", agenttest.Lines("a", "b")...)
	if err := a.Stop(); err != nil || a.Stdout() != "a\nb\n" {
		t.Errorf("printed %q: %v", a.Stdout(), err)
	}
}
