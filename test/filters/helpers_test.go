//go:build integration

package filters

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const checkout = "../.."

func TestMain(m *testing.M) { binary.Main(m) }

// terminal runs commands in one folder.
type terminal struct {
	*testing.T
	dir string
	env []string
}

// emptyFolder is outside the checkout, and has a name that needs care.
func emptyFolder(t *testing.T) terminal {
	dir := filepath.Join(t.TempDir(), "my café")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	return terminal{T: t, dir: dir}
}

func (t terminal) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary.Path(t), args...)
	cmd.Dir = t.dir
	cmd.Env = append(cmd.Environ(), t.env...)
	return cmd
}

// sluice checks the exit code, and returns the output.
func (t terminal) sluice(code int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, log strings.Builder
	cmd := t.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &out
	cmd.Stderr = &log
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("sluice %s: %v, want exit %d\n%s%s", strings.Join(args, " "), err, code, &out, &log)
	}
	return out.String(), log.String()
}

func (t terminal) read(name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(t.dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (t terminal) write(name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(t.dir, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func (t terminal) contains(text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("no %q in:\n%s", part, text)
	}
}
