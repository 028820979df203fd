//go:build integration

package java

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestASinkThatRefusesOrHangsLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup(t, `
[sources.in]
type = "feed"
channels = ["main"]
[channels.main]
type = "memory"
[sinks.plugin]
type = "java"
channel = "main"
cluster = "java"
class = "example.Sinks$Lines"
params = { file = "lines", batchSize = 2, insist = true }
timeout = "4s"
`))
	await := func(want string) {
		t.Helper()
		var got []byte
		agenttest.Eventually(t, "the sink has written", func() bool {
			got, _ = os.ReadFile(filepath.Join(a.Dir, "lines")) // it may not exist yet
			return len(got) >= len(want)
		})
		if string(got) != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	touch(t, a, "refuse")
	a.Feed("in", agenttest.Lines("a", "b", "c", "refuse", "d")...)
	awaitHealth(t, a, "plugin", "the table is locked")
	await("{} a\n{} b\n")
	must(t, os.Remove(filepath.Join(a.Dir, "refuse")))
	const first = "{} a\n{} b\n{} c\n{} refuse\n{} d\n"
	await(first)

	touch(t, a, "hang")
	a.Feed("in", agenttest.Lines("hang", "e")...)
	await(first + "{} hang\n{} e\n")
	binary.WantText(t, a.Log(), `the JVM was killed, because sink \"plugin\" did not answer`)
	must(t, a.Stop())
}

func sourcing(class, params, capacity string) string {
	return `
[sources.plugin]
type = "java"
channels = ["main"]
cluster = "java"
class = "example.Sources$` + class + `"
params = { file = "rows", ` + params + ` }
ack = "committed"
[channels.main]
type = "memory"
capacity = ` + capacity + `
[sinks.out]
type = "capture"
channel = "main"
`
}

func TestASourceWaitsForAFullChannelAndMaySendAsItStops(t *testing.T) {
	t.Parallel()
	s := setup(t, sourcing("Driven", `farewell = "bye"`, "2"))
	shell := binary.Shell{Dir: s.Dir}
	shell.Write(t, "rows", "")
	a := agenttest.Start(t, s)
	a.Intercept("out", func(context.Context, *pipeline.Batch) error { return errors.New("down") })
	rows := binary.Numbered("row %d", 0, 5)
	shell.Write(t, "rows", binary.Text(rows...))
	agenttest.Eventually(t, "the channel is full", func() bool { return a.Metric("plugin", "refused_batches") > 0 })
	a.Intercept("out", nil)
	a.Await("out", len(rows))
	must(t, a.Stop())
	binary.SameLines(t, "the bodies", agenttest.Bodies(a.Received("out")), append(rows, "bye"))
	if log := a.Log(); strings.Contains(log, "ChannelException") {
		t.Errorf("the plugin was refused:\n%s", log)
	}
}

func TestAPolledSourceDrainsAndSaysWhyItFails(t *testing.T) {
	t.Parallel()
	s := setup(t, sourcing("Polled", "unused = 1", "100"))
	a := agenttest.Start(t, s)
	awaitHealth(t, a, "plugin", "NoSuchFileException: rows")
	must(t, a.Stop())

	rows := binary.Numbered("row %d", 0, 120)
	binary.Shell{Dir: s.Dir}.Write(t, "rows", binary.Text(rows...))
	binary.SameLines(t, "the bodies", agenttest.Bodies(agenttest.Drain(t, s).Received("out")), rows)
}
