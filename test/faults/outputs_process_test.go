//go:build integration

package faults

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

const tailToConsole = `
sources.in = { type = "taildir", paths = "in.log", channels = "c", poll_interval = "10ms" }
channels.c.type = "file"
sinks.screen = { type = "console", channel = "c" }
`

func TestClosedStdoutDeliversNothing(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": tailToConsole, "in.log": logLines(0, 1000)})
	cmd := shellScript(t, s, `exec "$0" run agent.toml --drain >&-`)
	log, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(log), "standard output was closed") {
		t.Errorf("it ended with %v:\n%s", cmd.ProcessState, log)
	}
	printed := s.Run(t, 0, "run", "agent.toml", "--drain").Stdout()
	binary.SameLines(t, "the next run's output", binary.Lines(printed), binary.Lines(logLines(0, 1000)))

	s.Append(t, "in.log", "discarded on purpose\n")
	must(t, shellScript(t, s, `exec "$0" run agent.toml --drain >/dev/null`).Run())
}

// readUntil starts cmd with a pipe as one of its streams, and closes the pipe once a line holds some text.
func readUntil(t *testing.T, cmd *exec.Cmd, stream *io.Writer, text string) {
	reader, writer, err := os.Pipe()
	must(t, err)
	*stream = writer
	must(t, cmd.Start())
	must(t, writer.Close())
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			break
		}
	}
	must(t, reader.Close())
	// A process that another test is starting holds a copy of the pipe until it has executed its program.
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
}

func TestAgentStopsInOrderWhenItsOutputsReaderLeaves(t *testing.T) {
	t.Parallel()
	for _, sink := range []string{"console", "logger"} {
		t.Run(sink, func(t *testing.T) {
			t.Parallel()
			config := strings.NewReplacer(`channels = "c"`, `channels = ["c", "copy"]`, "console", sink).Replace(tailToConsole)
			s := binary.In(t, map[string]string{"in.log": logLines(0, 1), "agent.toml": config + `
				channels.copy.type = "memory"
				sinks.archive = { type = "file", channel = "copy", path = "out" }`})
			cmd := shellScript(t, s, `exec "$0" run agent.toml`)
			stream := &cmd.Stdout
			if sink == "logger" {
				stream = &cmd.Stderr
			}
			readUntil(t, cmd, stream, "line 000000")
			s.Append(t, "in.log", logLines(1, 2))
			_ = cmd.Wait() // the exit code is checked
			if cmd.ProcessState.ExitCode() != 1 {
				t.Errorf("it ended with %v", cmd.ProcessState)
			}
			binary.SameLines(t, "the other sink's files", s.Finished(t, "out"), binary.Lines(logLines(0, 2)))
			again := s.Run(t, 0, "run", "agent.toml", "--drain")
			if !strings.Contains(again.Stdout()+again.Stderr(), "line 000001") {
				t.Error("the line that nobody read was not kept")
			}
		})
	}
}

func TestAgentGoesOnWhenItsLogsReaderLeaves(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": tailToFiles + "path = 'out'"})
	cmd := shellScript(t, s, `exec "$0" run agent.toml`)
	readUntil(t, cmd, &cmd.Stderr, "the agent is running")
	s.Append(t, "in.log", logLines(0, 10))
	agenttest.Eventually(t, "delivery", func() bool { return len(filesUnder(s, "out")) > 0 })
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	must(t, cmd.Wait())
	binary.SameLines(t, "finished files", s.Finished(t, "out"), binary.Lines(logLines(0, 10)))
}

// startSlowToStop starts an agent whose stop waits for a server to answer. The server has the request by then, and
// answers once release is called. The events go to the folder out too.
func startSlowToStop(t *testing.T) (s binary.Shell, p *binary.Process, release func()) {
	held, release := context.WithCancel(t.Context())
	var asked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		asked.Store(true)
		<-held.Done()
	}))
	t.Cleanup(server.Close)
	s = binary.In(t, map[string]string{"in.log": logLines(0, 10), "agent.toml": fmt.Sprintf(`
		agent.shutdown_timeout = "1h"
		sources.in = { type = "taildir", paths = "in.log", channels = ["slow", "copy"] }
		channels = { slow.type = "memory", copy.type = "memory" }
		sinks.slow = { type = "http", channel = "slow", url = %q, timeout = "1h" }
		sinks.archive = { type = "file", channel = "copy", path = "out" }`, server.URL)})
	p = s.Start(t, "run", "agent.toml")
	p.Until("the server is asked", asked.Load)
	return s, p, release
}

func TestRepeatedSignalCountsOnce(t *testing.T) {
	t.Parallel()
	// A repeat that comes a second late is meant to end the process, so a test that was held up tries again.
	for {
		s, p, release := startSlowToStop(t)
		start := time.Now()
		p.Signal(syscall.SIGTERM)
		p.AwaitLog("msg=stopping")
		for range 10 {
			p.Signal(syscall.SIGTERM)
			isCommitted(t, s, 0) // a call to the agent, so that the signals do not arrive as one
		}
		release()
		code := p.Wait()
		if code != 0 && time.Since(start) >= time.Second {
			continue
		}
		if code != 0 {
			t.Errorf("it exited with %d", code)
		}
		binary.SameLines(t, "finished files", s.Finished(t, "out"), binary.Lines(logLines(0, 10)))
		return
	}
}

func TestLaterSignalStillEndsTheProcess(t *testing.T) {
	t.Parallel()
	_, p, _ := startSlowToStop(t)
	p.Until("a signal ends it", func() bool {
		p.Signal(syscall.SIGTERM)
		return p.Ended()
	})
	if code := p.Wait(); code != -1 {
		t.Errorf("it exited with %d", code)
	}
}

// restartedAfter reports whether the packaged unit starts the agent again after this exit code.
func restartedAfter(t *testing.T, code int) bool {
	unit := binary.Shell{}.Read(t, binary.Checkout("packaging/deb/sluice.service"))
	prevented := regexp.MustCompile(`(?m)^RestartPreventExitStatus=(.*)$`).FindStringSubmatch(unit)
	return strings.Contains(unit, "\nRestart=always\n") && !slices.Contains(strings.Fields(prevented[1]), strconv.Itoa(code))
}

func TestServiceIsRestartedUnlessItsConfigIsWrong(t *testing.T) {
	t.Parallel()
	const source = `
		sources.in = { type = "stdin", channels = "c" }
		channels.c.type = "memory"
		`
	const secret = `sinks.out = { type = "elasticsearch", channel = "c", urls = "http://127.0.0.1:1", index = "i", username = "u", password = { file = "later" } }`
	for name, c := range map[string]struct {
		config    string
		restarted bool
	}{
		"a secret file is not there yet": {source + secret, true},
		"a module is not there yet": {`
			sources.in = { type = "stdin", channels = "c", interceptors = ["f"] }
			interceptors.f = { type = "wasm", module = "later.wasm" }
			channels.c.type = "memory"
			sinks.out = { type = "null", channel = "c" }`, true},
		"a key is wrong":     {source + `sinks.out = { type = "null", chanel = "c" }`, false},
		"a key is wrong too": {source + secret + "\nagent.data_dri = 'data'", false},
	} {
		p := binary.In(t, map[string]string{"agent.toml": c.config}).Start(t, "run", "agent.toml")
		if code := p.Wait(); code == 0 || restartedAfter(t, code) != c.restarted {
			t.Errorf("%s: it exited with %d", name, code)
		}
	}
}

func TestServiceIsRestartedAfterACrash(t *testing.T) {
	t.Parallel()
	// To Go's runtime, SIGSEGV is a fatal error like a lack of memory.
	for _, signal := range []syscall.Signal{syscall.SIGQUIT, syscall.SIGSEGV} {
		p := binary.In(t, map[string]string{"agent.toml": tailToFiles + "path = 'out'"}).Start(t, "run", "agent.toml")
		p.AwaitLog("the agent is running")
		p.Signal(signal)
		if code := p.Wait(); !restartedAfter(t, code) || !strings.Contains(p.Stderr(), "goroutine ") {
			t.Errorf("after %v it exited with %d, or printed no stacks", signal, code)
		}
	}
}
