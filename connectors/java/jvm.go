package java

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sluice-stream/sluice/connectors/java/internal/bridge"
	"github.com/sluice-stream/sluice/pipeline"
)

// exitTimeout is how long a JVM may take to exit once its last plugin has closed.
const exitTimeout = 3 * time.Second

// jvm is one child process. Its methods are safe for concurrent use.
type jvm struct {
	cmd     *exec.Cmd
	console *console

	// buffers holds the memory of large replies that have been read, as *[]byte.
	buffers sync.Pool

	// hasSource is set once a source has been opened in it.
	hasSource atomic.Bool

	writing  sync.Mutex
	requests *os.File

	mu       sync.Mutex
	lastCall int
	waiting  map[int]chan answer
	killedBy error

	// ended is closed once the process has gone, and cause then says why.
	ended chan struct{}
	cause error
}

// endedError says that the JVM ended before it answered.
type endedError struct{ error }

func (e endedError) Unwrap() error { return e.error }

func startJVM(ctx context.Context, c command, env pipeline.Env) (*jvm, error) {
	jar, err := bridge.Find(ctx, c.java, c.classPath, env.CacheDir)
	if err != nil {
		return nil, err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer theirReplies.Close()
	widen(requests)
	widen(replies)

	path := strings.Join(append([]string{jar}, c.classPath...), ":")
	j := &jvm{console: newConsole(env.Log), requests: requests, waiting: map[int]chan answer{}, ended: make(chan struct{})}
	j.cmd = exec.Command(c.java, slices.Concat(logOptions(ctx, env.Log), c.options, []string{"-cp", path, bridge.MainClass})...)
	j.cmd.Dir = c.dir
	j.cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	j.cmd.Stdout = j.console
	j.cmd.Stderr = j.console
	j.cmd.WaitDelay = time.Second // a program that a plugin has started may keep the console open
	j.cmd.SysProcAttr = attributes()
	started := make(chan error)
	go j.run(started, replies)
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start the JVM: %w", err)
	}
	env.Log.Info("started a JVM", "pid", j.cmd.Process.Pid, "java", c.java)
	return j, nil
}

func logOptions(ctx context.Context, log *slog.Logger) []string {
	level := "INFO"
	if log.Enabled(ctx, slog.LevelDebug) {
		level = "DEBUG"
	}
	return []string{"-Dsluice.log.level=" + level, "-Dorg.slf4j.simpleLogger.defaultLogLevel=" + level}
}

// run starts the process, and lasts as long as it does.
func (j *jvm) run(started chan<- error, replies *os.File) {
	// Linux kills the child when the thread that started it ends, so that thread must stay ours.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(j.ended)
	defer replies.Close()
	defer j.requests.Close()
	err := j.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	go j.readReplies(bufio.NewReader(replies))
	_ = j.cmd.Wait() // ProcessState has the result
	j.killGroup()

	j.mu.Lock()
	defer j.mu.Unlock()
	j.cause = endedError{fmt.Errorf("the JVM ended with %s%s", j.cmd.ProcessState, j.console.lastWords())}
	if j.killedBy != nil {
		j.cause = endedError{fmt.Errorf("the JVM was killed, because %w", j.killedBy)}
	}
}

func (j *jvm) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

// kill ends the process, which is the only way to stop a thread of Java's.
func (j *jvm) kill(why error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.killedBy == nil && j.cause == nil {
		j.killedBy = why
		j.killGroup()
	}
}

func (j *jvm) killGroup() {
	_ = syscall.Kill(-j.cmd.Process.Pid, syscall.SIGKILL) // fails when the group has ended
}

// stop lets the process run its shutdown hooks, and returns once it has gone.
func (j *jvm) stop() {
	_ = j.requests.Close() // it may be closed already
	defer time.AfterFunc(exitTimeout, func() { j.kill(errors.New("it did not exit")) }).Stop()
	<-j.ended
}
