//go:build integration

package filters

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// process is a sluice whose stdin stays open. Its stdout and stderr are read as one.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdin  io.Writer
	output *bufio.Scanner
}

func (t terminal) start(args ...string) process {
	cmd := t.command(args...)
	stdin, stdinErr := cmd.StdinPipe()
	output, printed, err := os.Pipe()
	cmd.Stdout = printed
	cmd.Stderr = printed
	if err := errors.Join(stdinErr, err, cmd.Start(), printed.Close(), output.SetReadDeadline(time.Now().Add(2*time.Minute))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		_ = output.Close()
	})
	return process{t.T, cmd, stdin, bufio.NewScanner(output)}
}

func (p process) send(text string) {
	if _, err := io.WriteString(p.stdin, text); err != nil {
		p.t.Fatal(err)
	}
}

func (p process) await(part string) {
	p.t.Helper()
	for p.output.Scan() {
		if strings.Contains(p.output.Text(), part) {
			return
		}
		p.t.Log(p.output.Text())
	}
	p.t.Fatalf("%q was never printed: %v", part, p.output.Err())
}

func (p process) interrupt() {
	p.t.Helper()
	if err := errors.Join(p.cmd.Process.Signal(os.Interrupt), p.cmd.Wait()); err != nil {
		p.t.Errorf("after an interrupt: %v", err)
	}
}

func TestRunTicks(t *testing.T) {
	const (
		event = `{"status":200}` + "\n"
		count = `{"key":"200","count":1}`
	)
	user := terminal{T: t, dir: examples + "/windowed-counts-rust"}

	atTheEnd, _ := user.sluice(0, event, "filter", "run", ".")
	user.contains(atTheEnd, count)

	t.Run("on time", func(t *testing.T) {
		run := terminal{T: t, dir: user.dir}.start("filter", "run", ".", "--param", "seconds=1")
		run.send(event)
		run.await(count)
		run.interrupt()
	})
	t.Run("when interrupted", func(t *testing.T) {
		run := terminal{T: t, dir: user.dir}.start("filter", "run", ".", "--param", "seconds=3600")
		run.send(event + "{}\n")
		run.await("line 2 failed")
		if err := run.cmd.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		run.await(count)
	})
}

func TestARunOfPanicsHoldsNoAgent(t *testing.T) {
	user := emptyFolder(t)
	user.sluice(0, "", "filter", "new", "--lang", "go", ".")
	user.write("main.go", strings.Replace(user.read("main.go"), "e.Drop()", `panic("a bug")`, 1))
	_, log := user.sluice(1, "DEBUG", "filter", "run", ".")
	user.contains(log, "panic: a bug")
	_, log = user.sluice(1, "", "filter", "release", "mine")
	user.contains(log, "running")

	agent := user.start("run", "agent.toml")
	agent.send(strings.Repeat("DEBUG\n", 20) + "the last line\n")
	agent.await("the last line")
	_, log = user.sluice(1, "", "filter", "release", "mien")
	user.contains(log, `did you mean "mine"?`)
	user.sluice(0, "", "filter", "release", "mine")
	agent.interrupt()
}
