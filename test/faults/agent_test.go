//go:build integration

package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func sorted(lines []string) []string { return slices.Sorted(slices.Values(lines)) }

// startAgent returns once the agent of agent.toml runs. It reloads only when told to.
func startAgent(t *testing.T, s binary.Shell) *binary.Process {
	t.Helper()
	p := s.Start(t, "run", "agent.toml", "--no-reload")
	p.AwaitLog("the agent is running")
	return p
}

// post returns the status with which an http source answers, or 0 if it gives none.
func post(address string, lines ...string) int {
	client := http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post("http://"+address, "text/plain", strings.NewReader(binary.Text(lines...)))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// statusOf is for waiting only: results are read at the destination.
func statusOf(t *testing.T, s binary.Shell) agent.Status {
	status, _ := admin.Remote{DataDir: filepath.Join(s.Dir, "data")}.Status(t.Context())
	return status
}

// awaitQueued waits until the channels hold n events.
func awaitQueued(t *testing.T, s binary.Shell, p *binary.Process, n int) {
	t.Helper()
	p.Until(fmt.Sprint(n, " events are queued"), func() bool {
		queued := 0
		for _, c := range statusOf(t, s).Components {
			queued += c.Backlog.Events
		}
		return queued == n
	})
}

func awaitLetters(t *testing.T, s binary.Shell, p *binary.Process, n int) {
	t.Helper()
	p.Until(fmt.Sprint(n, " letters are stored"), func() bool { return statusOf(t, s).DeadLetters.Events >= n })
}

func countLetters(t *testing.T, s binary.Shell) int {
	t.Helper()
	return len(binary.Lines(s.Run(t, 0, "dlq", "list", "agent.toml").Stdout()))
}

// drain runs agent.toml to the end of its input. Dead letters may make the exit code other than 0.
func drain(t *testing.T, sh binary.Shell) *binary.Process {
	t.Helper()
	p := sh.Start(t, "run", "agent.toml", "--drain")
	if p.Wait() == 2 {
		t.Fatal("the config was refused")
	}
	return p
}

// isCommitted reports whether the agent of agent.toml has read n events, and has none left to deliver.
func isCommitted(t *testing.T, s binary.Shell, n int) bool {
	remote, err := admin.Locate(filepath.Join(s.Dir, "agent.toml"))
	must(t, err)
	status, err := remote.Status(t.Context())
	return err == nil && status.Total.In == int64(n) && status.Total.Queued == 0 && status.Total.Balanced()
}

func awaitCommit(t *testing.T, s binary.Shell, p *binary.Process, n int) {
	t.Helper()
	p.Until(fmt.Sprintf("%d events are committed", n), func() bool { return isCommitted(t, s, n) })
}

// wantPeakAtMost fails the test if a running process has ever had more memory than the limit. The race detector
// multiplies that figure, so only a run without it can tell.
func wantPeakAtMost(t *testing.T, p *binary.Process, limitMiB int) {
	t.Helper()
	if binary.Race() {
		return
	}
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells a process's peak memory")
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	must(t, err)
	kiB, err := strconv.Atoi(string(peakLine.FindSubmatch(status)[1]))
	must(t, err)
	if kiB > limitMiB<<10 {
		t.Fatalf("the agent took %d MiB", kiB>>10)
	}
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+)`)
