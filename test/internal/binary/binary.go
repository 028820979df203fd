// Package binary runs the real sluice command in tests, as a user would: installed, and outside the checkout.
// A package that uses it calls [Main] from its TestMain.
package binary

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// Shell is a working directory and an environment in which to run the command.
type Shell struct {
	Dir string
	// Env adds to the test's environment, as NAME=value.
	Env   []string
	Stdin string
}

// Process is a running command. It is killed when the test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

// Start starts sluice with arguments.
func (s Shell) Start(t testing.TB, args ...string) *Process {
	t.Helper()
	p := &Process{t: t, cmd: exec.Command(Path(t), args...), ended: make(chan struct{})}
	p.cmd.Dir = s.Dir
	p.cmd.Env = append(os.Environ(), s.Env...)
	p.cmd.Stdin = strings.NewReader(s.Stdin)
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = &p.stderr
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // Wait reports the exit code
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() && p.Stderr() != "" {
			log := p.Stderr()
			t.Logf("sluice %s:\n%s", strings.Join(args, " "), log[max(len(log)-3000, 0):])
		}
	})
	return p
}

// Run runs sluice to its end, and fails the test unless it exits with code.
func (s Shell) Run(t testing.TB, code int, args ...string) *Process {
	t.Helper()
	p := s.Start(t, args...)
	if got := p.Wait(); got != code {
		t.Fatalf("sluice %s exited with %d, want %d", strings.Join(args, " "), got, code)
	}
	return p
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Ended reports whether the process has exited.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Wait returns the exit code, or -1 after a kill.
func (p *Process) Wait() int {
	p.t.Helper()
	agenttest.Eventually(p.t, "sluice exits", p.Ended)
	return p.cmd.ProcessState.ExitCode()
}

// CPU returns the processor time that an ended process has used.
func (p *Process) CPU() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// Until waits for a condition, and fails the test if the process exits first.
func (p *Process) Until(what string, done func() bool) {
	p.t.Helper()
	agenttest.Eventually(p.t, what, func() bool {
		ended := p.Ended()
		if done() {
			return true
		} else if ended {
			p.t.Fatalf("sluice exited before %s", what)
		}
		return false
	})
}

// AwaitLog waits until the process has logged some text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	p.Until("it logs "+text, func() bool { return strings.Contains(p.Stderr(), text) })
}

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill sends SIGKILL, and returns once the process is gone.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.ended
}

// Stop sends SIGTERM, and fails the test unless the process exits with 0.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	if p.Wait() != 0 {
		p.t.Fatalf("after SIGTERM sluice exited with %d", p.Wait())
	}
}

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what it has logged so far.
func (p *Process) Stderr() string { return p.stderr.String() }

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
