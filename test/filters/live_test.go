//go:build integration

package filters

import (
	"bufio"
	"errors"
	"fmt"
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
		event = `{"headers":{"do":"state"},"body":""}` + "\n"
		count = `{"headers":{"last":"%t"},"body":"1"}`
	)
	user := terminal{T: t, dir: checkout + "/filters/conformance/rust"}
	run := []string{"filter", "run", ".", "--from-json", "--json", "--param"}

	atTheEnd, _ := user.sluice(0, event, append(run, "tick_ms=3600000")...)
	user.contains(atTheEnd, fmt.Sprintf(count, true))

	t.Run("on time", func(t *testing.T) {
		run := terminal{T: t, dir: user.dir}.start(append(run, "tick_ms=100")...)
		run.send(event)
		run.await(fmt.Sprintf(count, false))
		run.interrupt()
	})
	t.Run("when interrupted", func(t *testing.T) {
		run := terminal{T: t, dir: user.dir}.start(append(run, "tick_ms=3600000")...)
		run.send(event + `{"headers":{"do":"fail"},"body":""}` + "\n")
		run.await("line 2 failed")
		if err := run.cmd.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		run.await(fmt.Sprintf(count, true))
	})
}

func TestRunFiresTimers(t *testing.T) {
	const (
		event = `{"status":200}` + "\n"
		count = `"key":"200","count":1}`
	)
	user := terminal{T: t, dir: examples + "/windowed-counts-rust"}

	atTheEnd, _ := user.sluice(0, event, "filter", "run", ".")
	user.contains(atTheEnd, count)

	onTime := user.start("filter", "run", ".", "--param", "seconds=1")
	onTime.send(event)
	onTime.await(count)
	onTime.interrupt()
}
