package taildir

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func (f files) putOld(name, content string) {
	f.write("../staged", content)
	f.must(os.Chtimes(f.path("../staged"), time.Time{}, time.Now().Add(-2*time.Hour)))
	f.rename("../staged", name)
}

func (f files) exists(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

func TestIdleFileIsDeletedOnlyOnceItIsSafe(t *testing.T) {
	f := files{t, t.TempDir()}
	f.write("fresh.log", "")
	f.putOld("../target", "")
	f.must(os.Symlink("../target", f.path("link.log")))
	a := agenttest.Start(t, f.setup("memory", logs+"when_idle = 'delete'\npoll_interval = '2ms'\nrotate_wait = '5ms'"))
	held, release := context.WithCancel(t.Context())
	defer release()
	a.Intercept("out", func(context.Context, *pipeline.Batch) error { <-held.Done(); return nil })
	f.putOld("a.log", "one\nno newline")
	f.await("both lines to be read", func() bool { return a.Component("logs").In == 2 })
	f.putOld("empty.log", "")
	f.await("a round of deleting", func() bool { return !f.exists("empty.log") })
	if !f.exists("a.log") {
		t.Fatal("the file was deleted before its lines were delivered")
	}
	release()
	f.await("the file to be deleted and forgotten", func() bool { return !f.exists("a.log") && a.Metric("logs", "files") == 2 })
	f.must(a.Stop())
	if got := agenttest.Bodies(a.Received("out")); !slices.Equal(got, []string{"one", "no newline"}) || a.Status().Total.Lost != 0 {
		t.Errorf("got %q, and the account %+v", got, a.Status().Total)
	}
	if !f.exists("fresh.log") || !f.exists("link.log") || !f.exists("../target") {
		t.Error("a fresh file or a link was deleted")
	}
}

func TestDrainMovesIdleFilesAndOverwritesNone(t *testing.T) {
	f := files{t, t.TempDir()}
	f.write("fresh.txt", "")
	for _, line := range []string{"one", "two", "three"} {
		f.putOld("a.log", line+"\n")
		a := agenttest.Drain(t, f.setup("memory", "paths = ['logs/**']\nwhen_idle = 'move'\nmove_to = 'logs/done'"))
		if got := agenttest.Bodies(a.Received("out")); !slices.Equal(got, []string{line}) || f.exists("a.log") {
			t.Fatalf("got %q, want %q and the file moved", got, line)
		}
	}
	if moved, _ := filepath.Glob(f.path("done/*")); len(moved) != 3 || moved[0] != f.path("done/a.log") {
		t.Errorf("moved: %q", moved)
	}
}

func TestFailureToMoveIsReported(t *testing.T) {
	f := files{t, t.TempDir()}
	f.write("taken", "")
	f.putOld("a.log", "one\n")
	setup := f.setup("memory", logs+"when_idle = 'move'\nmove_to = 'logs/taken'")
	setup.Drain = true
	if err := agenttest.Start(t, setup).Wait(); err == nil || !strings.Contains(err.Error(), "not a directory") || !f.exists("a.log") {
		t.Errorf("got %v", err)
	}
}

func TestMistakesInIdleKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"when_idle = 'move'":                     "add move_to",
		"move_to = 'done'":                       "no effect",
		"when_idle = 'delete'\nstart_at = 'end'": "never read",
	} {
		err := agenttest.Check(t, files{t, t.TempDir()}.setup("memory", logs+keys))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
