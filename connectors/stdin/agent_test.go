package stdin

import (
	"io"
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
		Config:     sample + captured,
	})
	if got := agenttest.Bodies(a.Received("out")); !slices.Equal(got, []string{"one", "two"}) {
		t.Errorf("got %.20q", got)
	}
	if letters := a.DeadLetters(); len(letters) != 1 || !strings.Contains(letters[0].Reason, "has 2000000 bytes") {
		t.Errorf("dead letters: %.200v", letters)
	}
}

const captured = `
[channels.main]
type = "memory"
[sinks.out]
type = "capture"
channel = "main"`

func TestLastTraceGoesOutWhenTheInputIsQuiet(t *testing.T) {
	open, feed := io.Pipe()
	defer feed.Close()
	a := agenttest.Start(t, agenttest.Setup{
		Components: []pipeline.Definition{Source},
		Stdin:      io.MultiReader(strings.NewReader("one\ncaf\xe9\n at a\n"), open),
		Config:     sample + "encoding = 'latin1'\nmultiline = { continuation = '^ ', timeout = '5ms' }" + captured,
	})
	if got := agenttest.Bodies(a.Await("out", 2)); !slices.Equal(got, []string{"one", "café\n at a"}) {
		t.Errorf("got %q", got)
	}
}

func TestMistakesInTextKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"multiline = { timeout = '1s' }":                  "give either start",
		"multiline = { start = 'a', continuation = 'b' }": "give either start",
		"multiline = { start = '(' }":                     "missing closing )",
		"encoding = 'klingon'":                            "not a supported encoding",
	} {
		err := agenttest.Check(t, agenttest.Setup{Components: []pipeline.Definition{Source}, Config: sample + keys + captured})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
