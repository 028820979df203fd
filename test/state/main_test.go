//go:build integration

package state

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns once the agent of agent.toml runs. It reloads only when told to.
func start(t *testing.T, s binary.Shell) *binary.Process {
	t.Helper()
	p := s.Start(t, "run", "agent.toml", "--no-reload")
	p.AwaitLog("the agent is running")
	return p
}

// statusOf is for waiting only: results are read at the destination.
func statusOf(t *testing.T, s binary.Shell) agent.Status {
	status, _ := admin.Remote{DataDir: filepath.Join(s.Dir, "data")}.Status(t.Context())
	return status
}

// awaitHandled waits until a run has read n events, and has none left to deliver.
func awaitHandled(t *testing.T, s binary.Shell, p *binary.Process, n int) {
	t.Helper()
	p.Until("the events are handled", func() bool {
		total := statusOf(t, s).Total
		return total.In == int64(n) && total.Queued == 0
	})
}

// written returns the lines that a file sink has written so far, also to files that are not finished.
func written(s binary.Shell, dir string) (lines []string) {
	_ = filepath.WalkDir(filepath.Join(s.Dir, dir), func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path) // it may be a directory, or just renamed
		lines = append(lines, binary.Lines(string(content))...)
		return nil
	})
	return lines
}

func edit(t *testing.T, s binary.Shell, old, replacement string) {
	t.Helper()
	config := s.Read(t, "agent.toml")
	if !strings.Contains(config, old) {
		t.Fatalf("the config lacks %q", old)
	}
	s.Write(t, "agent.toml", strings.ReplaceAll(config, old, replacement))
}
