//go:build integration && linux

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func logrotate(t *testing.T, shell binary.Shell, directives string) {
	t.Helper()
	if !exists(shell, "logrotate.conf") {
		shell.Append(t, "logrotate.conf", fmt.Sprintf("%q {\nrotate 9\n%s\n}\n", filepath.Join(shell.Dir, "logs/app.log"), directives))
	}
	rotate := exec.Command("logrotate", "--force", "--state", "logrotate.state", "logrotate.conf")
	rotate.Dir = shell.Dir
	if output, err := rotate.CombinedOutput(); err != nil {
		t.Fatalf("logrotate: %v\n%s", err, output)
	}
}

func TestLinesThatWereCompressedDuringAStopArrive(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"create", "copytruncate"} {
		t.Run(mode, func(t *testing.T) {
			shell := printingAgent(t, "type = 'taildir'\npaths = ['logs/*.log']", map[string]string{"logs/app.log": "first\n"})
			wantDrained(t, shell, "first")
			lines := binary.Numbered("line %d", 0, 100)
			text := binary.Text(lines...)
			shell.Append(t, "logs/app.log", text)
			logrotate(t, shell, mode+"\ncompress")
			shell.Append(t, "logs/app.log", "new\n")
			wantDrained(t, shell, append(lines, "new")...)
			wantDrained(t, shell)
		})
	}
}

func TestCompressedFileThatAPatternMatchesArrivesOnceAsText(t *testing.T) {
	t.Parallel()
	shell := printingAgent(t, "type = 'taildir'\npaths = ['logs/*']",
		map[string]string{"logs/app.log.1.gz": gzipped("old\n"), "logs/app.log": "first\n"})
	setAge(t, shell, "logs/app.log.1.gz", time.Hour)
	wantDrained(t, shell, "old", "first")
	shell.Append(t, "logs/app.log", "second\n")
	logrotate(t, shell, "create\ncompress")
	wantDrained(t, shell, "second")
	wantDrained(t, shell)
}

func TestDamagedCompressedGenerationFailsTheDrain(t *testing.T) {
	t.Parallel()
	shell := printingAgent(t, "type = 'taildir'\npaths = ['logs/*.log']\nrotate_wait = '10ms'", map[string]string{"logs/app.log": "first\n"})
	wantDrained(t, shell, "first")
	shell.Append(t, "logs/app.log", "second\n")
	logrotate(t, shell, "create\ncompress")
	must(t, os.Truncate(filepath.Join(shell.Dir, "logs/app.log.1.gz"), 20))
	drain := shell.Start(t, "run", "agent.toml", "--drain")
	if code := drain.Wait(); code != 1 || !strings.Contains(drain.Stderr(), "not a valid gzip file") {
		t.Errorf("the drain exited with %d, want 1 and the reason", code)
	}
}

func TestDrainLeavesALineThatIsStillBeingWritten(t *testing.T) {
	t.Parallel()
	shell := printingAgent(t, "type = 'taildir'\npaths = ['logs/*.log']",
		map[string]string{"logs/app.log": "whole\namount=12", "logs/finished.log": "no newline"})
	writer := openForAppend(t, shell, "logs/app.log")
	setAge(t, shell, "logs/app.log", 2*time.Hour)
	setAge(t, shell, "logs/finished.log", time.Minute)
	got := shell.Run(t, 0, "run", "agent.toml", "--drain").Stdout()
	if got != "whole\nno newline\n" && got != "no newline\nwhole\n" {
		t.Fatalf("the first drain printed %q", got)
	}
	_, err := writer.WriteString("345\n")
	must(t, err)
	wantDrained(t, shell, "amount=12345")
}

func TestLinesThatEndInCRAloneAreSeparateEvents(t *testing.T) {
	t.Parallel()
	const text = "one\rtwo\rthree\r"
	for name, keys := range map[string]string{
		"taildir": "paths = ['logs/*']", "spooldir": "path = 'logs'", "stdin": "", "exec": "command = 'cat logs/app.log'",
	} {
		t.Run(name, func(t *testing.T) {
			shell := printingAgent(t, "type = '"+name+"'\n"+keys, map[string]string{"logs/app.log": text})
			shell.Stdin = text
			wantDrained(t, shell, "one", "two", "three")
		})
	}
}

func TestUnfinishedLinesOfManyFilesShareOneLimitOfMemory(t *testing.T) {
	t.Parallel()
	const (
		count = 200
		size  = 900 << 10
	)
	for name, c := range map[string]struct{ keys, start, end string }{
		"lines":  {"", strings.Repeat("x", size), "end\n"},
		"groups": {"multiline = { continuation = '^x', timeout = '1h' }", strings.Repeat(strings.Repeat("x", 1023)+"\n", size>>10), "xend\nnext\n"},
	} {
		t.Run(name, func(t *testing.T) {
			shell := printingAgent(t, "type = 'taildir'\npaths = ['logs/*.log']\npoll_interval = '20ms'\n"+c.keys, nil)
			for i := range count {
				shell.Append(t, fmt.Sprintf("logs/%03d.log", i), c.start)
			}
			shell.Append(t, "logs/last.log", "last\nnext\n")
			agent := shell.Start(t, "run", "agent.toml")
			awaitLine(agent, "last")
			wantPeakAtMost(t, agent, 180)
			shell.Append(t, fmt.Sprintf("logs/%03d.log", count-1), c.end)
			agent.Until("the event is printed", func() bool { return strings.Contains(agent.Stdout(), "end\n") })
			if !strings.Contains(agent.Stdout(), "\n"+c.start+strings.TrimSuffix(c.end, "next\n")) {
				t.Error("the event is not whole")
			}
		})
	}
}
