package exec

import (
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func setup(keys string) agenttest.Setup {
	return agenttest.Setup{Components: []pipeline.Definition{Source}, Config: `
agent.shutdown_timeout = "2m"
[channels.main]
type = "memory"
capacity = 1000
[sinks.out]
type = "capture"
channel = "main"
[sources.command]
type = "exec"
channels = ["main"]
` + keys}
}

func TestSample(t *testing.T) { agenttest.CheckSample(t, Source, "README.md") }

func TestMistakes(t *testing.T) {
	for keys, want := range map[string]string{
		"command = ' '":               "write a line for the shell",
		"command = []":                "write a line for the shell",
		"command = 3":                 "write a line for the shell",
		"command = ['tail', '-n', 3]": "item 3 is not a string",
		"command = 'ls'\nshell = []":  "the list is empty",
	} {
		if err := agenttest.Check(t, setup(keys)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestMissingProgramFailsADrain(t *testing.T) {
	s := setup("command = ['./absent', 'hunter2']")
	s.Drain = true
	a := agenttest.Start(t, s)
	if err := a.Wait(); err == nil || !strings.Contains(err.Error(), "./absent") || strings.Contains(a.Log(), "hunter2") {
		t.Errorf("got %v, and the log:\n%s", err, a.Log())
	}
}

func TestStandardErrorIsBounded(t *testing.T) {
	var log strings.Builder
	s := source{env: pipeline.NewEnv("command", slog.New(slog.NewTextHandler(&log, nil)))}
	s.logLines(strings.NewReader("\x1b[31m" + strings.Repeat("x", 1<<20) + "\n" + strings.Repeat("again\n", 1000)))
	if got := log.String(); len(got) > 10_000 || !strings.Contains(got, "cut=true") || !strings.Contains(got, "again") || strings.Contains(got, "\x1b") {
		t.Errorf("logged %d bytes: %.3000s", len(got), got)
	}
}

func TestFinishedPipeGivesWhatItHoldsThoughItIsStillOpen(t *testing.T) {
	p, err := newPipe()
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if _, err := p.writer.WriteString("held"); err != nil {
		t.Fatal(err)
	}
	p.finish()
	if got, err := io.ReadAll(p); err != nil || string(got) != "held" {
		t.Errorf("got %q, %v", got, err)
	}
}
