// Package flume runs real Flume as package binary runs Sluice: in a directory of the test's, on a config file there.
package flume

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// Process is a running agent. It is killed when the test ends.
type Process struct {
	t     *testing.T
	cmd   *exec.Cmd
	ended chan struct{}
}

// Start starts an agent with options for the JVM and arguments for Flume. Its config must bind each source to
// loopback. Its HDFS sink works if cluster is not nil. Its directory is on its class path.
func Start(t *testing.T, in binary.Shell, cluster *servers.HDFS, options []string, args ...string) *Process {
	t.Helper()
	jars, err := servers.FlumeClassPath(t.Context(), cluster)
	if err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(t.TempDir(), "flume.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	ctx, kill := context.WithCancel(context.Background())
	if deadline, ok := t.Deadline(); ok { // a test that times out runs no cleanup
		time.AfterFunc(time.Until(deadline)-time.Second, kill)
	}
	java := []string{"-cp", jars + string(filepath.ListSeparator) + in.Dir, "-Xmx512m"}
	cmd := exec.CommandContext(ctx, "java", slices.Concat(java, servers.QuickStart, options, []string{"org.apache.flume.node.Application"}, args)...)
	cmd.Dir = in.Dir
	cmd.Env = append(os.Environ(), in.Env...)
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		kill()
		t.Fatal(err)
	}
	p := &Process{t, cmd, make(chan struct{})}
	go func() {
		defer close(p.ended)
		_ = cmd.Wait() // a JVM exits with 143 after SIGTERM
	}()
	t.Cleanup(func() {
		kill()
		<-p.ended
		if t.Failed() {
			t.Logf("Flume's complaints:\n%.6000s", complaints(in.Read(t, log.Name())))
		}
	})
	return p
}

// complaints returns a log without its routine lines, stack frames and repeats.
func complaints(log string) string {
	var kept []string
	for line := range strings.Lines(log) {
		if line[0] != '\t' && !strings.Contains(line, "] INFO ") && !slices.Contains(kept, line) {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "")
}

func (p *Process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Until waits for a condition, and fails the test if the agent exits first.
func (p *Process) Until(what string, done func() bool) {
	p.t.Helper()
	agenttest.Eventually(p.t, what, func() bool {
		if p.hasEnded() {
			p.t.Fatalf("Flume exited before %s", what)
		}
		return done()
	})
}

// Stop sends SIGTERM, and returns once the agent has exited.
func (p *Process) Stop() {
	p.t.Helper()
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		p.t.Fatal(err)
	}
	agenttest.Eventually(p.t, "Flume exits", p.hasEnded)
}
