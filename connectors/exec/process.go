package exec

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// stderrLine is the most that is logged of a line of standard error.
const stderrLine = 1024

// runOnce runs the command until it or ctx ends. It returns once the process group is gone and its output is sent.
func (s *source) runOnce(ctx context.Context, in pipeline.Intake) (printed bool, _ error) {
	stdout, err := newPipe()
	if err != nil {
		return false, err
	}
	defer stdout.Close()
	stderr, err := newPipe()
	if err != nil {
		return false, err
	}
	defer stderr.Close()

	// Linux signals the child when the thread that started it ends, so that thread must stay ours.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := exec.Command(s.arguments[0], s.arguments[1:]...)
	cmd.Dir = cmp.Or(string(s.Dir), s.env.ConfigDir)
	cmd.Stdout = stdout.writer
	cmd.Stderr = stderr.writer
	cmd.SysProcAttr = attributes()
	if err := cmd.Start(); err != nil {
		return false, err
	}
	s.env.Metrics.Counter("command_starts").Add(1)
	stdout.closeWriter()
	stderr.closeWriter()

	var exitErr, readErr error
	var work sync.WaitGroup
	exited := make(chan struct{})
	done := make(chan struct{})
	work.Go(func() {
		exitErr = cmd.Wait()
		close(exited)
	})
	work.Go(func() { readErr = s.Stream(context.WithoutCancel(ctx), stdout, in, s.env.Log) })
	work.Go(func() { s.logLines(stderr) })
	go func() {
		work.Wait()
		close(done)
	}()

	select {
	case <-exited:
	case <-ctx.Done():
	}
	signalGroup(cmd, syscall.SIGTERM)
	select {
	case <-done:
	case <-time.After(s.StopTimeout):
	}
	signalGroup(cmd, syscall.SIGKILL)
	_ = cmd.Process.Kill() // in case it has left its group
	<-exited
	stdout.finish()
	stderr.finish()
	<-done

	if exitErr != nil {
		exitErr = fmt.Errorf("the command ended with %w; its standard error is in the log", exitErr)
	}
	return stdout.used, errors.Join(exitErr, readErr)
}

func signalGroup(cmd *exec.Cmd, signal syscall.Signal) {
	_ = syscall.Kill(-cmd.Process.Pid, signal) // fails when the group has ended
}

// logLines logs the start of each line. The log itself limits how many.
func (s *source) logLines(r io.Reader) {
	reader := bufio.NewReaderSize(r, stderrLine)
	for continued := false; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		if !continued && len(line) > 0 {
			s.env.Log.Warn("the command wrote to standard error", "line", string(line), "cut", more)
		}
		continued = more
	}
}
