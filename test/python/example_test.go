//go:build integration

package python

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

const example = "../../examples/python"

// run returns a command's stdout and stderr.
func run(t *testing.T, dir, name string, args ...string) (stdout, stderr string) {
	t.Helper()
	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir = dir
	command.Stderr = &log
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, &log)
	}
	return string(out), log.String()
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// The steps share one data directory, so that the interpreter is compiled once.
func TestAScriptThatRaises(t *testing.T) {
	sluice := binary.Path(t)
	interpreter, _ := run(t, example, "./get-python")
	t.Setenv("PYTHON_WASI", strings.TrimSpace(interpreter))
	dir := t.TempDir()

	config := read(t, filepath.Join(example, "agent.toml"))
	write(t, filepath.Join(dir, "app/halve.py"), "import sys\nfor line in sys.stdin:\n    print(int(line) // 2)\n")
	for style, args := range map[string]string{"flushing": `"-u", "/app/halve.py"`, "buffering": `"/app/halve.py"`} {
		t.Run("an exception in a "+style+" script costs one event", func(t *testing.T) {
			var in, want strings.Builder
			for i := range 1000 {
				if i == 617 {
					fmt.Fprintln(&in, style)
					continue
				}
				fmt.Fprintln(&in, 2*i)
				fmt.Fprintln(&want, i)
			}
			write(t, filepath.Join(dir, "logs", style+".log"), in.String())
			write(t, filepath.Join(dir, "agent.toml"), strings.NewReplacer(`"-u", "/app/parse.py"`, args, `"json"`, `"text"`).Replace(config))

			out, log := run(t, dir, sluice, "run", "agent.toml", "--drain")
			if out != want.String() || strings.Contains(log, "flush its stdout") != (style == "buffering") {
				t.Errorf("it printed %d lines, and:\n%s", strings.Count(out, "\n"), log)
			}
			if !strings.Contains(log, "ValueError") {
				t.Errorf("the log lacks the exception:\n%s", log)
			}
		})
	}
	if letters, _ := run(t, dir, sluice, "dlq", "list", "agent.toml"); strings.Count(letters, "exit_code(1)") != 2 {
		t.Errorf("the dead letters are:\n%s", letters)
	}
}
