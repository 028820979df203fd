package spooldir

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// spool is a directory that a test drops files into, each younger than the last.
type spool struct {
	*testing.T
	dir   string
	clock time.Time
}

func newSpool(t *testing.T) *spool {
	s := &spool{t, t.TempDir(), time.Now().Add(-time.Hour)}
	s.must(os.Mkdir(s.path(""), 0o755))
	return s
}

func (s *spool) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *spool) path(name string) string { return filepath.Join(s.dir, "spool", name) }

func (s *spool) drop(name, content string) {
	staged := s.path("../staged")
	s.clock = s.clock.Add(time.Second)
	s.must(os.WriteFile(staged, []byte(content), 0o644))
	s.must(os.Chtimes(staged, s.clock, s.clock))
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.Rename(staged, s.path(name)))
}

// write appends to a file, and leaves it open.
func (s *spool) write(name, content string) *os.File {
	handle, err := os.OpenFile(s.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	s.must(err)
	_, err = handle.WriteString(content)
	s.must(err)
	return handle
}

func (s *spool) grow(name, content string) { s.must(s.write(name, content).Close()) }

func (s *spool) names() (names []string) {
	s.must(fs.WalkDir(os.DirFS(s.path("")), ".", func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			names = append(names, path)
		}
		return err
	}))
	return names
}

func (s *spool) expectNames(want ...string) {
	s.Helper()
	if got := s.names(); !slices.Equal(got, want) {
		s.Errorf("the spool has %q, want %q", got, want)
	}
}

func (s *spool) awaitNames(want ...string) {
	s.Helper()
	agenttest.Eventually(s, fmt.Sprintf("the spool has %q", want), func() bool { return slices.Equal(s.names(), want) })
}

func (s *spool) expectBodies(events []agenttest.Event, want ...string) {
	s.Helper()
	if got := agenttest.Bodies(events); !slices.Equal(got, want) {
		s.Errorf("got %d events, want %d: %.200s", len(got), len(want), fmt.Sprintf("%q", got))
	}
}

func (s *spool) setup(channel, keys string) agenttest.Setup {
	return agenttest.Setup{Dir: s.dir, Components: []pipeline.Definition{Source}, Config: fmt.Sprintf(`
agent.shutdown_timeout = "2m"
[channels.main]
type = %q
capacity = 1000
[sinks.out]
type = "capture"
channel = "main"
[sources.drop]
type = "spooldir"
channels = ["main"]
path = "spool"
poll_interval = "2ms"
writer_wait = "0s"
%s`, channel, keys)}
}

// startHeld starts an agent and drops a file, and returns when the sink is stuck on its first events.
func (s *spool) startHeld(setup agenttest.Setup, name, content string) (a *agenttest.Agent, release func()) {
	a = agenttest.Start(s, setup)
	held, release := context.WithCancel(s.Context())
	reached, reach := context.WithCancel(s.Context())
	a.Intercept("out", func(context.Context, *pipeline.Batch) error { reach(); <-held.Done(); return nil })
	s.drop(name, content)
	<-reached.Done()
	return a, release
}

// stopMidway stops an agent whose sink is held, so that it cannot have read far.
func (s *spool) stopMidway(a *agenttest.Agent, release func()) {
	go func() {
		for !strings.Contains(a.Log(), "stopping") && s.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		release()
	}()
	s.must(a.Stop())
}

// long returns more lines than an agent with a held sink can take in.
func long() (lines []string, content string) {
	for i := range 50_000 {
		lines = append(lines, fmt.Sprint("this is line number ", i))
	}
	return lines, strings.Join(lines, "\n")
}

func zipped(content string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return out.String()
}
