package taildir

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestHandBackDescribesTheFilesAsTheyAreAtTheStop(t *testing.T) {
	r := newRig(t, handover+logs+"poll_interval = '1h'")
	for _, name := range []string{"a.log", "b.log", "c.log"} {
		r.write(name, name+"\n")
	}
	r.start()
	r.expect("a.log", "b.log", "c.log")
	r.rename("a.log", "renamed.log")
	r.overwrite("b.log", "longer than before\n")
	r.write("c.log", "rest\n")
	r.rename("c.log", "c.log.1")
	r.write("c.log", "new\n")
	r.stop()
	r.expectPositions(r.at("renamed.log", 6), r.at("b.log", 0), r.at("c.log", 0))
	r.awaitLog("Flume would not read the rest of a rotated file")

	r.write("renamed.log", "flume\n")
	r.flumeStops(r.at("renamed.log", 12), r.at("b.log", 19), r.at("c.log", 4))
	r.drain("rest")
}

func TestHandBackKeepsFlumesSpellingAndTheFilesMode(t *testing.T) {
	r := newRig(t, handover+logs)
	r.write("a.log", "flume\none\n")
	r.must(os.Symlink("logs", r.path("../link")))
	respell := strings.NewReplacer("/logs/", "/./link/").Replace
	r.flumeStops(respell(r.at("a.log", 6)))
	r.must(os.Chmod(r.path(positionsName), 0o660))
	r.write("b.log", "two\n")
	r.drain("one", "two")
	r.expectPositions(respell(r.at("a.log", 10)), respell(r.at("b.log", 4)))
	if info, err := os.Stat(r.path(positionsName)); err != nil || info.Mode() != 0o660 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestUndeliveredLinesAreLeftToFlume(t *testing.T) {
	f := files{t, t.TempDir()}
	f.write("a.log", "flume\none\n")
	f.flumeStops(f.at("a.log", 6))
	setup := f.setup("memory", handover+logs+`poll_interval = "2ms"`)
	setup.Config = strings.Replace(setup.Config, patience.String(), "50ms", 1)
	a := agenttest.Start(t, setup)
	a.Await("out", 1)
	refused, refuse := context.WithCancel(t.Context())
	a.Intercept("out", func(context.Context, *pipeline.Batch) error {
		refuse()
		return errors.New("the destination is down")
	})
	f.write("a.log", "two\n")
	<-refused.Done()
	t.Log("stopping with an event undelivered:", a.Stop())
	f.expectPositions(f.at("a.log", 10))
}

func TestSourcesShareAPositionFile(t *testing.T) {
	f := files{t, t.TempDir()}
	for _, name := range []string{"a.log", "b.txt", "c.other"} {
		f.write(name, "flume\n"+name+"\n")
	}
	f.flumeStops(f.at("a.log", 6), f.at("b.txt", 6), f.at("c.other", 6))
	a := agenttest.Drain(t, f.setup("file", handover+logs+
		"[sources.texts]\ntype = 'taildir'\nchannels = 'main'\npaths = 'logs/*.txt'\n"+handover))
	if got := slices.Sorted(slices.Values(agenttest.Bodies(a.Received("out")))); !slices.Equal(got, []string{"a.log", "b.txt"}) {
		t.Errorf("got %q", got)
	}
	got := f.positions()
	for _, want := range []string{f.at("a.log", 12), f.at("b.txt", 12), f.at("c.other", 6)} {
		if !strings.Contains(got, want) || strings.Count(got, "inode") != 3 {
			t.Errorf("got %s, want three entries, with %s", got, want)
		}
	}
}

func TestAnotherKindOfFileIsNeitherUsedNorReplaced(t *testing.T) {
	r := newRig(t, handover+logs)
	r.write("a.log", "one\n")
	r.overwrite(positionsName, "a1.sources = r1\n")
	r.drain()
	if err := r.env.Health.Err(); err == nil || !strings.Contains(err.Error(), "it is not a position file") {
		t.Errorf("health: %v", err)
	}
	if got := r.positions(); got != "a1.sources = r1\n" {
		t.Errorf("the file now holds %q", got)
	}
}

func TestFailedHandBackFailsTheStop(t *testing.T) {
	f := files{t, t.TempDir()}
	f.write("a.log", "one\n")
	a := agenttest.Start(t, f.setup("memory", handover+logs))
	a.Await("out", 1)
	f.must(os.Mkdir(f.path(positionsName), 0o755))
	if err := a.Stop(); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}
