//go:build integration

package scripts

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

// with returns a shell in a folder of files, once the interpreter is installed.
func with(t *testing.T, files map[string]string) binary.Shell {
	s := binary.In(t, files)
	s.Run(t, 0, "filter", "fetch", "javascript")
	return s
}

// filter passes lines through the script filter.js, and expects an exit code.
func filter(t *testing.T, s binary.Shell, code int, lines []string, flags ...string) *binary.Process {
	t.Helper()
	s.Stdin = binary.Text(lines...)
	return s.Run(t, code, append([]string{"filter", "run", "filter.js"}, flags...)...)
}

// tool runs another program in the shell's folder, and returns its stdout.
func tool(t *testing.T, s binary.Shell, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = s.Dir
	cmd.Env = append(cmd.Environ(), "TZ=UTC")
	cmd.Stdin = strings.NewReader(s.Stdin)
	cmd.Stderr = t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", args[0], err)
	}
	return string(output)
}

// agent returns a config that prints stdin after the interceptor "mine", which has these keys.
func agent(keys string) string {
	return `
[sources.in]
type = "stdin"
interceptors = ["mine"]
channels = ["queue"]
[channels.queue]
type = "memory"
[sinks.out]
type = "console"
channel = "queue"
[interceptors.mine]
` + keys
}
