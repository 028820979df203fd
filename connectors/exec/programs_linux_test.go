//go:build integration

package exec

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, events []agenttest.Event, want ...string) {
	t.Helper()
	if got := agenttest.Bodies(events); !slices.Equal(got, want) {
		t.Errorf("got %d events, want %d: %.200s", len(got), len(want), fmt.Sprintf("%q", got))
	}
}

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func awaitDeath(t *testing.T, pids string) {
	t.Helper()
	agenttest.Eventually(t, "the processes "+pids+" end", func() bool { return !slices.ContainsFunc(strings.Fields(pids), alive) })
}

func awaitLine(t *testing.T, path string) string {
	var line []byte
	agenttest.Eventually(t, path+" is written", func() bool { line, _ = os.ReadFile(path); return slices.Contains(line, '\n') })
	return strings.TrimSpace(string(line))
}

func TestTailFollowsARotation(t *testing.T) {
	s := setup(`command = ["tail", "-s", "0.05", "-F", "my app.log"]`)
	s.Dir = t.TempDir()
	log := filepath.Join(s.Dir, "my app.log")
	must(t, os.WriteFile(log, []byte("\ufeffone\r\n\r\n"), 0o644))
	a := agenttest.Start(t, s)
	a.Await("out", 1)
	must(t, os.Rename(log, log+".1"))
	must(t, os.WriteFile(log, []byte("two\nhalf"), 0o644))
	a.Await("out", 2)
	must(t, a.Stop())
	expect(t, a.Received("out"), "one", "two", "half")
	if !strings.Contains(a.Log(), "following new file") {
		t.Error("the log lacks what tail said")
	}
}

func TestRestartPolicies(t *testing.T) {
	const thirdTimeLucky = `command = 'echo >>runs; wc -l <runs; test $(wc -l <runs) -ge 3'` + "\nrestart_delay = '1ms'\n"
	for policy, want := range map[string][]string{"never": {"1"}, "on_failure": {"1", "2", "3"}} {
		a := agenttest.Start(t, setup(thirdTimeLucky+"restart = '"+policy+"'"))
		agenttest.Eventually(t, "the source ends", func() bool { return strings.Contains(a.Log(), "reached its end") })
		must(t, a.Stop())
		expect(t, a.Received("out"), want...)
		if !strings.Contains(a.Log(), "exit status 1") {
			t.Error("the log lacks the exit status")
		}
	}
	expect(t, agenttest.Start(t, setup(thirdTimeLucky+"restart = 'always'")).Await("out", 5)[:5], "1", "2", "3", "4", "5")
}

func TestFullChannelHoldsTheCommandBack(t *testing.T) {
	const count = 200_000
	a := agenttest.Start(t, setup(fmt.Sprintf(`command = 'until test -e go; do sleep 0.01; done; echo $$ >pid; exec seq %d'`, count)))
	held, release := context.WithCancel(t.Context())
	defer release()
	a.Intercept("out", func(context.Context, *pipeline.Batch) error { <-held.Done(); return nil })
	must(t, os.WriteFile(filepath.Join(a.Dir, "go"), nil, 0o644))
	pid := awaitLine(t, filepath.Join(a.Dir, "pid"))
	agenttest.Eventually(t, "seq waits for a full channel", func() bool {
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		return a.Component("command").In >= 1000 && strings.Contains(string(stat), "(seq) S ")
	})
	release()
	want := make([]string, count)
	for i := range want {
		want[i] = strconv.Itoa(i + 1)
	}
	expect(t, a.Await("out", count), want...)
}

func TestStopDeliversWhatTheCommandPrintsAsItEnds(t *testing.T) {
	a := agenttest.Start(t, setup("stop_timeout = '1m'\n"+`command = 'trap "printf bye; exit" TERM; echo ready; while :; do sleep 0.01; done'`))
	a.Await("out", 1)
	must(t, a.Stop())
	expect(t, a.Received("out"), "ready", "bye")
}

func TestStopEndsAGroupThatIgnoresIt(t *testing.T) {
	a := agenttest.Start(t, setup("stop_timeout = '20ms'\n"+`command = 'trap "" TERM; sleep 600 & echo $$ $!; wait'`))
	pids := a.Await("out", 1)[0].Body
	must(t, a.Stop())
	awaitDeath(t, pids)
}

func TestGroupEndsWithItsCommand(t *testing.T) {
	awaitDeath(t, agenttest.Drain(t, setup(`command = 'sleep 600 & echo $!'`)).Received("out")[0].Body)
}

func TestCommandDiesWithAKilledAgent(t *testing.T) {
	const variable = "SLUICE_TEST_AGENT_DIR"
	if dir := os.Getenv(variable); dir != "" {
		s := setup(`command = 'echo $$ >pid; exec sleep 600'`)
		s.Dir = dir
		must(t, agenttest.Start(t, s).Wait())
		return
	}
	dir := t.TempDir()
	agent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	agent.Env = append(os.Environ(), variable+"="+dir)
	must(t, agent.Start())
	pid := awaitLine(t, filepath.Join(dir, "pid"))
	if !alive(pid) {
		t.Fatal("the command ended by itself")
	}
	must(t, agent.Process.Kill())
	_ = agent.Wait() // reports the kill
	awaitDeath(t, pid)
}
