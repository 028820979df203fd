//go:build integration && linux

package views_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// terminal is a shell script on a pseudo-terminal, with a tmux server of its own to interpret what it prints.
type terminal struct {
	t           *testing.T
	socket, dir string
}

// openTerminal runs script with sluice on its PATH. The screen stays after the script has ended.
func openTerminal(t *testing.T, dir string, width, height int, script string) *terminal {
	sockets, err := os.MkdirTemp("", "tmux") // a test's own directory may be too long for a socket
	must(t, err)
	term := &terminal{t, filepath.Join(sockets, "socket"), dir}
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	term.tmux("new-session", "-d", "-x", fmt.Sprint(width), "-y", fmt.Sprint(height),
		"sh", "-c", `PATH=$0:$PATH; unset NO_COLOR; `+script+`; exec sleep 600`, filepath.Dir(binary.Path(t)))
	shell, err := strconv.Atoi(term.tmux("display", "-p", "#{pane_pid}"))
	must(t, err)
	t.Cleanup(func() { // an agent would take the hang-up for a reload, and live on
		_ = syscall.Kill(-shell, syscall.SIGKILL) // the server ends with its last pane
	})
	return term
}

func (term *terminal) tmux(args ...string) string {
	term.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", term.socket}, args...)...)
	cmd.Dir = term.dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %s: %v: %s", args[0], err, output)
	}
	return strings.TrimRight(string(output), "\n")
}

// await returns the screen once it matches a pattern, in which ^ and $ are a line's. Wrapped lines are joined.
func (term *terminal) await(pattern string) string {
	term.t.Helper()
	return awaitMatch(term.t, "(?m)"+pattern, func() string {
		lines := strings.Split(term.tmux("capture-pane", "-p", "-J"), "\n")
		for i, line := range lines {
			lines[i] = strings.TrimRight(line, " ")
		}
		return strings.TrimRight(strings.Join(lines, "\n"), "\n")
	})
}

func (term *terminal) resize(width, height int) {
	term.tmux("resize-window", "-x", fmt.Sprint(width), "-y", fmt.Sprint(height))
}
