//go:build integration

package faults

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// tailToFiles tails in.log into files, exactly once. More keys of the sink may follow.
const tailToFiles = `
sources.in = { type = "taildir", paths = "in.log", channels = "c", poll_interval = "10ms" }
channels.c.type = "file"
[sinks.out]
type = "file"
channel = "c"
`

// filesUnder returns the content of each file under dir, by path. It passes over those that vanish meanwhile.
func filesUnder(s binary.Shell, dir string) map[string]string {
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

// shellScript returns a command that runs a shell script, in which "$0" is sluice. It is killed when the test ends.
func shellScript(t *testing.T, s binary.Shell, script string) *exec.Cmd {
	sluice := binary.Path(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", script, sluice)
	cmd.Dir = s.Dir
	return cmd
}

// logLines returns the text of numbered lines, from first up to, but without, end.
func logLines(first, end int) string { return binary.Text(binary.Numbered("line %06d", first, end)...) }
