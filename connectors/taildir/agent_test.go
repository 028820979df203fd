package taildir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// setup describes a real agent that tails these files into the capture sink "out".
func (f files) setup(channel, keys string) agenttest.Setup {
	return agenttest.Setup{Dir: f.dir, Components: []pipeline.Definition{Source}, Config: fmt.Sprintf(`
[agent]
shutdown_timeout = "%s"
[channels.main]
type = %q
[sinks.out]
type = "capture"
channel = "main"
[sources.logs]
type = "taildir"
channels = ["main"]
%s`, patience, channel, keys)}
}

func TestSample(t *testing.T) { agenttest.CheckSample(t, Source, "README.md") }

func TestAgentResumesAcrossRotation(t *testing.T) {
	for _, channel := range []string{"memory", "file"} {
		t.Run(channel, func(t *testing.T) {
			f := files{t, t.TempDir()}
			drain := func(want ...string) {
				t.Helper()
				a := agenttest.Drain(t, f.setup(channel, logs+`start_at = "end"`))
				if got := agenttest.Bodies(a.Received("out")); !slices.Equal(got, want) {
					t.Fatalf("got %q, want %q", got, want)
				}
			}
			f.write("a.log", "skipped\n")
			f.write("empty.log", "")
			drain()
			f.write("a.log", "one\n")
			drain("one")
			f.write("a.log", "two\n")
			f.rename("a.log", "a.log.1")
			f.write("a.log", "three\n")
			drain("two", "three")
			f.overwrite("a.log", "four, which is longer\n")
			drain("four, which is longer")
			f.write("empty.log", "five\n")
			f.rename("empty.log", "empty.old")
			drain("five")
			drain()
		})
	}
}

func TestUndeliveredLinesComeAgainWithTheirIDs(t *testing.T) {
	f := files{t, t.TempDir()}
	setup := f.setup("memory", logs+`poll_interval = "2ms"`)
	setup.Config = strings.Replace(setup.Config, patience.String(), "50ms", 1)
	a := agenttest.Start(t, setup)
	refused := make(chan agenttest.Event, 1)
	a.Intercept("out", func(_ context.Context, b *pipeline.Batch) error {
		select {
		case refused <- agenttest.EventOf(b.At(0)):
		default:
		}
		return errors.New("the destination is down")
	})
	f.write("a.log", "one\n")
	first := <-refused
	t.Log("stopping with an event undelivered:", a.Stop())

	f.rename("a.log", "a.log.1")
	got := agenttest.Drain(t, f.setup("memory", logs)).Received("out")
	if len(got) != 1 || got[0].Body != "one" || got[0].ID != first.ID {
		t.Errorf("got %+v, want only %+v", got, first)
	}
}

func TestLongLineIsSetAsideBetweenItsNeighbours(t *testing.T) {
	f := files{t, t.TempDir()}
	f.write("a.log", "before\n"+strings.Repeat("x", 5_000_000)+"\nafter\n")
	a := agenttest.Drain(t, f.setup("memory", logs))
	if got := agenttest.Bodies(a.Received("out")); !slices.Equal(got, []string{"before", "after"}) {
		t.Errorf("got %.20q", got)
	}
	letters := a.DeadLetters()
	if len(letters) != 1 || len(letters[0].Body) != 1<<20 || !strings.Contains(letters[0].Reason, "has 5000000 bytes") {
		t.Errorf("dead letters: %.200v", letters)
	}
}

func TestFailedSaveKeepsTheLastGoodPositions(t *testing.T) {
	f := files{t, t.TempDir()}
	f.write("a.log", "one\n")
	saved, err := doublestar.FilepathGlob(agenttest.Drain(t, f.setup("memory", logs)).DataDir() + "/**/positions")
	if err != nil || len(saved) != 1 {
		t.Fatalf("the saved positions are in %q (%v)", saved, err)
	}
	obstacle := saved[0] + ".tmp"
	f.must(os.Mkdir(obstacle, 0o755))
	f.write("a.log", "two\n")
	a := agenttest.Start(t, f.setup("memory", logs))
	a.Await("out", 1)
	f.await("a failed save", func() bool { return strings.Contains(a.Log(), "save positions") })
	t.Log("stopping with positions unsaved:", a.Stop())

	f.must(os.Remove(obstacle))
	if got := agenttest.Bodies(agenttest.Drain(t, f.setup("memory", logs)).Received("out")); !slices.Equal(got, []string{"two"}) {
		t.Errorf("got %q, want only the line whose position was not saved", got)
	}
}
