//go:build integration

package faults

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// disturbances are what an operator may do to an unfinished file, whose bytes an open descriptor still reaches.
var disturbances = map[string]func(file string) error{
	"file removed":   os.Remove,
	"file renamed":   func(file string) error { return os.Rename(file, filepath.Dir(file)+".log") },
	"file replaced":  replaceFile,
	"folder removed": func(file string) error { return os.RemoveAll(filepath.Dir(file)) },
	"folder replaced": func(file string) error {
		dir := filepath.Dir(file)
		return errors.Join(os.Rename(dir, dir+".old"), os.Mkdir(dir, 0o755))
	},
}

// foreignText is longer than the file that it replaces, so recovery would cut it if it took it for its own.
var foreignText = strings.Repeat("another program's text\n", 200)

func replaceFile(file string) error {
	other := filepath.Dir(file) + ".new"
	return errors.Join(os.WriteFile(other, []byte(foreignText), 0o644), os.Rename(other, file))
}

// startWithOpenFile starts an agent, and returns its unfinished file once that holds the committed lines 0 to 99.
func startWithOpenFile(t *testing.T) (s binary.Shell, p *binary.Process, file string) {
	s = binary.In(t, map[string]string{"agent.toml": tailToFiles + "path = 'out'\nroll_idle = '1h'", "in.log": logLines(0, 50)})
	p = s.Start(t, "run", "agent.toml")
	awaitCommit(t, s, p, 50)
	s.Append(t, "in.log", logLines(50, 100)) // storing these makes the first commit durable
	awaitCommit(t, s, p, 100)
	names := slices.Collect(maps.Keys(filesUnder(s, "out")))
	if len(names) != 1 {
		t.Fatalf("want one unfinished file, got %q", names)
	}
	return s, p, names[0]
}

// whilePaused keeps the agent from making its folder again between the steps of a change.
func whilePaused(t *testing.T, p *binary.Process, change func() error) {
	must(t, servers.Freeze(p.PID()))
	defer p.Signal(syscall.SIGCONT)
	must(t, change())
}

// finishedLines returns the lines of the finished files under out, in order.
func finishedLines(s binary.Shell) (lines []string) {
	files := filesUnder(s, "out")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, ".tmp") {
			lines = append(lines, binary.Lines(files[name])...)
		}
	}
	return lines
}

func TestEventsOutliveADisturbedOutputFile(t *testing.T) {
	t.Parallel()
	for name, disturb := range disturbances {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, p, file := startWithOpenFile(t)
			whilePaused(t, p, func() error { return disturb(file) })
			s.Append(t, "in.log", logLines(100, 200))
			awaitCommit(t, s, p, 200)
			p.Signal(syscall.SIGTERM)
			code := p.Wait()
			binary.SameLines(t, "finished files", finishedLines(s), binary.Lines(logLines(0, 200)))
			if code != 0 || !strings.Contains(p.Stderr(), "its events were copied") {
				t.Errorf("it exited with %d, and should have reported the rescue", code)
			}
			if name == "file replaced" && s.Read(t, file) != foreignText {
				t.Error("another program's file was changed")
			}
		})
	}
}

func TestOutputFileRemovedJustBeforeAStopIsRescued(t *testing.T) {
	t.Parallel()
	s, p, file := startWithOpenFile(t)
	must(t, os.Remove(file))
	p.Signal(syscall.SIGTERM)
	p.Wait()
	binary.SameLines(t, "finished files", finishedLines(s), binary.Lines(logLines(0, 100)))
}

func TestRescueWaitsUntilTheOutputFolderCanBeMade(t *testing.T) {
	t.Parallel()
	s, p, file := startWithOpenFile(t)
	dir := filepath.Dir(file)
	whilePaused(t, p, func() error { return errors.Join(os.RemoveAll(dir), os.WriteFile(dir, nil, 0o644)) })
	s.Append(t, "in.log", logLines(100, 200))
	p.Until("it meets the obstacle", func() bool {
		return strings.Contains(p.Stderr(), "rescuing a file is failing") || isCommitted(t, s, 200)
	})
	must(t, os.Remove(dir))
	awaitCommit(t, s, p, 200)
	p.Signal(syscall.SIGTERM)
	p.Wait()
	binary.SameLines(t, "finished files", finishedLines(s), binary.Lines(logLines(0, 200)))
}

func TestTruncatedOutputFileIsReportedAndNotAppendedTo(t *testing.T) {
	t.Parallel()
	s, p, file := startWithOpenFile(t)
	must(t, os.Truncate(file, 0))
	s.Append(t, "in.log", logLines(100, 200))
	awaitCommit(t, s, p, 200)
	p.Signal(syscall.SIGTERM)
	code := p.Wait()
	must(t, os.Remove(file)) // recovery has left it as it was
	binary.SameLines(t, "finished files", s.Finished(t, "out"), binary.Lines(logLines(100, 200)))
	if code != 1 || !strings.Contains(p.Stderr(), `100 events were lost, 100 at sink "out"`) {
		t.Error("the loss was not reported")
	}
}

func TestOutputFileDisturbedAfterAKillIsReportedAsLost(t *testing.T) {
	t.Parallel()
	for name, disturb := range disturbances {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, p, file := startWithOpenFile(t)
			p.Kill()
			must(t, disturb(file))
			s.Append(t, "in.log", logLines(100, 200))
			p = s.Start(t, "run", "agent.toml", "--drain")
			p.Wait()

			// The kill may have undone the last commit. Those events are then delivered again, and are not lost.
			got := finishedLines(s)
			lost := 200 - len(got)
			binary.SameLines(t, "finished files", got, binary.Lines(logLines(lost, 200)))
			if lost > 100 || !strings.Contains(p.Stderr(), fmt.Sprintf("\"%d delivered events are lost", lost)) {
				t.Errorf("%d events are missing, and that was not reported", lost)
			}
			if name == "file replaced" && s.Read(t, file) != foreignText {
				t.Error("another program's file was changed")
			}
		})
	}
}
