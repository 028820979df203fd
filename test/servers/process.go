package servers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	// patience bounds a start or a stop. It suits a machine that is busy with other work.
	patience     = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
	tailLines    = 40
)

// A probe returns nil once a process is ready. It is given what the process has
// printed since it last started.
type probe func(ctx context.Context, log string) error

// logged is the probe for a process that prints text when it is ready.
func logged(text string) probe {
	return func(_ context.Context, log string) error {
		if !strings.Contains(log, text) {
			return fmt.Errorf("it has not logged %q", text)
		}
		return nil
	}
}

// process is one program of a server. It can be started again once it has ended.
type process struct {
	name  string // in errors, and for its log file
	args  []string
	env   []string            // on top of our own
	user  *syscall.Credential // nil for our own
	ports []int               // those it listens on
	ready probe

	log     string
	pid     int
	exited  chan struct{} // closed once it is gone
	exitErr error         // set before exited is closed
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.exited != nil
	}
}

// start runs the process in dir and waits until it is ready.
func (p *process) start(ctx context.Context, dir string) error {
	if p.running() {
		return nil
	}
	// Otherwise a stranger on the port could answer the probe.
	for _, port := range p.ports {
		if err := checkFree(port); err != nil {
			return fmt.Errorf("start %s: %w", p.name, err)
		}
	}
	if err := p.spawn(dir); err != nil {
		return fmt.Errorf("start %s: %w", p.name, err)
	}
	if err := p.awaitReady(ctx); err != nil {
		return errors.Join(fmt.Errorf("start %s: %w\n%s", p.name, err, tail(p.output())), p.end(syscall.SIGKILL))
	}
	return nil
}

func (p *process) spawn(dir string) error {
	p.log = filepath.Join(dir, p.name+".log")
	log, err := os.Create(p.log)
	if err != nil {
		return err
	}
	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), p.env...)
	// Hiding the file makes exec use a pipe, so Wait also waits for the children of a launcher.
	cmd.Stdout = struct{ io.Writer }{log}
	cmd.Stderr = cmd.Stdout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: p.user}
	dieWithParent(cmd.SysProcAttr)

	started := make(chan error)
	exited := make(chan struct{})
	go func() {
		// To the kernel the parent is this thread, so it must last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		defer log.Close()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.exitErr = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	p.pid = cmd.Process.Pid
	p.exited = exited
	return nil
}

func (p *process) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := p.ready(ctx, p.output())
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return errors.Join(errors.New("it exited before it was ready"), p.exitErr)
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}

// end signals the process and its children, and waits until they are gone.
func (p *process) end(signal syscall.Signal) error {
	if !p.running() {
		return nil
	}
	if err := syscall.Kill(-p.pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("stop %s: %w", p.name, err)
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(patience):
		return fmt.Errorf("stop %s: still running after %v\n%s", p.name, patience, tail(p.output()))
	}
}

// output returns what the process has printed since it last started.
func (p *process) output() string {
	log, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// run runs a command to its end. A failure includes the end of its output.
func run(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, tail(string(out)))
	}
	return string(out), nil
}

func tail(log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
