package stdin

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Source, "README.md") }

func TestAgentDeliversLinesAndSetsALongOneAside(t *testing.T) {
	a := agenttest.Drain(t, agenttest.Setup{
		Components: []pipeline.Definition{Source},
		Stdin:      strings.NewReader("\ufeffone\r\n\r\n" + strings.Repeat("x", 2_000_000) + "\ntwo"),
		Config: sample + `
[channels.main]
type = "memory"
[sinks.out]
type = "capture"
channel = "main"`,
	})
	if got := agenttest.Bodies(a.Received("out")); !slices.Equal(got, []string{"one", "two"}) {
		t.Errorf("got %.20q", got)
	}
	if letters := a.DeadLetters(); len(letters) != 1 || !strings.Contains(letters[0].Reason, "has 2000000 bytes") {
		t.Errorf("dead letters: %.200v", letters)
	}
}
