//go:build integration

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

func TestMain(m *testing.M) { binary.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// publicDir returns a directory that any user can reach, unlike t.TempDir.
func publicDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "sluice-install-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755))
	return dir
}

// run returns what a program prints on stdout, or fails the test.
func run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = dir
	return output(t, cmd)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

// clone returns a clone of the checkout's last commit.
func clone(t *testing.T) string {
	dir := t.TempDir()
	run(t, dir, "git", "clone", "--quiet", "file://"+binary.Checkout("."), ".")
	return dir
}

// tryAsNewcomer runs the README's first commands in an empty home, not as root, and with nothing else on PATH.
// It returns what `sluice version` prints.
func tryAsNewcomer(t *testing.T, program string) string {
	home, sluice := newcomer(t, program)
	binary.WantText(t, sluice("demo"), "200,000 events read", "the account balances")
	sluice("init", "first")
	binary.WantText(t, sluice("test", "first/agent.toml"), "a health check is dropped")
	if events := binary.Lines(sluice("run", "first/agent.toml", "--drain")); len(events) != 10 || !strings.HasPrefix(events[0], `{"source":`) {
		t.Errorf("want the sample log as JSON, less its health checks; got %q", events)
	}
	data, err := os.Stat(filepath.Join(home, "first/data"))
	must(t, err)
	if data.Sys().(*syscall.Stat_t).Uid == 0 {
		t.Error("it ran as root")
	}
	return sluice("version")
}

// newcomer returns an empty home, and a function that runs the program there as an ordinary user with nothing on PATH.
// Its stdin is two lines of a log.
func newcomer(t *testing.T, program string) (home string, sluice func(args ...string) string) {
	home = publicDir(t)
	user, err := servers.Disown(home)
	must(t, err)
	return home, func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = home
		cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home, "PATH="}
		cmd.Stdin = strings.NewReader("DEBUG cache miss\nINFO started\n")
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: user}
		return output(t, cmd)
	}
}

// tryAScript takes the three steps that the manual opens with. With no npm, they need the package's own interpreter.
func tryAScript(t *testing.T, program string) {
	_, sluice := newcomer(t, program)
	sluice("filter", "new", "--lang", "javascript", "mine")
	binary.WantText(t, sluice("filter", "test", "mine"), "2 cases passed")
	binary.SameLines(t, "the output", binary.Lines(sluice("run", "mine/agent.toml", "--drain")), []string{"INFO started"})
}
