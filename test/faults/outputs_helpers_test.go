//go:build integration

package faults

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// outputsArchive tails in.log into files, exactly once. More keys of the sink may follow.
const outputsArchive = `
sources.in = { type = "taildir", paths = "in.log", channels = "c", poll_interval = "10ms" }
channels.c.type = "file"
[sinks.out]
type = "file"
channel = "c"
`

func outputsMust(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// outputsLines returns numbered lines, without the one numbered to.
func outputsLines(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "line %06d\n", i)
	}
	return text.String()
}

// outputsFiles returns the content of each file under dir, by path. It passes over those that vanish meanwhile.
func outputsFiles(s binary.Shell, dir string) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(filepath.Join(s.Dir, dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		if content, err := os.ReadFile(path); err == nil {
			files[path] = string(content)
		}
		return nil
	})
	return files
}

// outputsCommitted reports whether the agent of agent.toml has read n events, and has none left to deliver.
func outputsCommitted(t *testing.T, s binary.Shell, n int) bool {
	remote, err := admin.Locate(filepath.Join(s.Dir, "agent.toml"))
	outputsMust(t, err)
	status, err := remote.Status(t.Context())
	return err == nil && status.Total.In == int64(n) && status.Total.Queued == 0 && status.Total.Balanced()
}

func outputsAwaitCommit(t *testing.T, s binary.Shell, p *binary.Process, n int) {
	t.Helper()
	p.Until(fmt.Sprintf("%d events are committed", n), func() bool { return outputsCommitted(t, s, n) })
}

// outputsScript returns a command that runs a shell script, in which "$0" is sluice. It is killed when the test ends.
func outputsScript(t *testing.T, s binary.Shell, script string) *exec.Cmd {
	sluice := binary.Path(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", script, sluice)
	cmd.Dir = s.Dir
	return cmd
}
