// Package meter runs programs and measures their time and memory, from outside. It works on Linux only.
package meter

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Process is a program that is running or has ended. Its methods are for one goroutine at a time.
type Process struct {
	cmd     *exec.Cmd
	log     string
	started time.Time
	peak    int64

	exited chan struct{}
	ended  time.Time // these two are set before exited is closed
	err    error
}

// Start runs a program in dir. Close it when done.
func Start(dir string, args ...string) (*Process, error) {
	log, err := os.Create(filepath.Join(dir, "printed.txt"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &Process{cmd: exec.Command(args[0], args[1:]...), log: log.Name(), started: time.Now(), exited: make(chan struct{})}
	p.cmd.Dir = dir
	p.cmd.Stdout = log
	p.cmd.Stderr = log
	p.cmd.SysProcAttr = dieWithParent()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		p.err = p.cmd.Wait()
		p.ended = time.Now()
	}()
	return p, nil
}

// Close kills the process, and returns once it is gone.
func (p *Process) Close() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.exited
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Printed returns what it has written to stdout and stderr so far.
func (p *Process) Printed() string {
	log, _ := os.ReadFile(p.log) // Start made the file
	return string(log)
}

// Stop asks the process to end, and waits until it has done so without an error.
func (p *Process) Stop(ctx context.Context) error {
	p.Peak()
	p.Signal(unix.SIGTERM)
	return p.wait(ctx)
}

func (p *Process) wait(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	for {
		p.Peak()
		select {
		case <-p.exited:
			return p.explain(p.err)
		case <-ctx.Done():
			return p.explain(ctx.Err())
		case <-time.After(interval):
		}
	}
}

func (p *Process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// explain adds the end of what the process has printed to an error.
func (p *Process) explain(err error) error {
	if err == nil {
		return nil
	}
	log := p.Printed()
	return fmt.Errorf("%s: %w\n%s", filepath.Base(p.cmd.Path), err, log[max(0, len(log)-3000):])
}

// CPU returns the processor time that all its threads have used, in the program and in the kernel.
func (p *Process) CPU() time.Duration {
	var used unix.Timespec
	clock := int32(^p.cmd.Process.Pid<<3 | 2) // as clock_getcpuclockid makes it
	if p.running() && unix.ClockGettime(clock, &used) == nil {
		return time.Duration(used.Nano())
	}
	<-p.exited
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// Peak returns the most bytes that it and its children had resident, as of the last look while it ran. The figure that the kernel
// gives for an ended process will not do: it includes the memory of the process that started it.
func (p *Process) Peak() int64 {
	kib := p.number("status", "VmHWM:")
	for _, child := range p.children() {
		kib += numberOf(child, "status", "VmHWM:")
	}
	p.peak = max(p.peak, kib<<10)
	return p.peak
}

// children returns the ids of the processes that it has started and that still run, such as a JVM.
func (p *Process) children() (pids []string) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.cmd.Process.Pid)) // the pattern is valid
	for _, list := range lists {
		text, _ := os.ReadFile(list) // its thread may have ended
		pids = append(pids, strings.Fields(string(text))...)
	}
	return pids
}

// Resident returns the bytes that it has resident now.
func (p *Process) Resident() int64 { return p.number("status", "VmRSS:") << 10 }

// Descriptors returns how many files and sockets it has open now.
func (p *Process) Descriptors() int {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.cmd.Process.Pid)) // none, once it has ended
	return len(open)
}

// BytesRead returns how much it has read so far, from anywhere.
func (p *Process) BytesRead() int64 { return p.number("io", "rchar:") }

// number returns the number after a label in one of the process's files, or 0 once it has ended.
func (p *Process) number(file, label string) int64 {
	if !p.running() {
		return 0
	}
	return numberOf(strconv.Itoa(p.cmd.Process.Pid), file, label)
}

func numberOf(pid, file, label string) (n int64) {
	text, _ := os.ReadFile(filepath.Join("/proc", pid, file))
	_, rest, _ := strings.Cut(string(text), label)
	_, _ = fmt.Sscan(rest, &n)
	return n
}
