//go:build integration

package faults

import (
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

var (
	volatileModule = compileC(`@flags.txt -I. *.c "$SOURCES/filters/volatile.c"`)
	summaryProgram = compileC(`--target=wasm32-wasi -O2 "$SOURCES/filters/summary.c"`)
)

const (
	withMonitoring = `monitoring.listen = "127.0.0.1:0"`
	stateLost      = `the state in the memory of interceptor "step" was lost`
)

// withVolatileFilter returns a shell whose agent takes some lines through the filter of volatile.c.
func withVolatileFilter(t *testing.T, keys string, lines ...string) binary.Shell {
	return binary.In(t, map[string]string{
		"agent.toml":  throughInterceptor(wasmKeys+", "+keys) + withMonitoring,
		"filter.wasm": volatileModule(t),
		"in.log":      binary.Text(lines...),
	})
}

func awaitHealth(p *binary.Process, text string) {
	p.Until("health says: "+text, func() bool {
		page, _ := p.Monitoring("/healthz")
		return strings.Contains(page, text)
	})
}

func TestATrapThatCostsStateShowsEverywhere(t *testing.T) {
	t.Parallel()
	sh := withVolatileFilter(t, `params.job = "dedupe"`, "1", "1", "panic", "1", "2")
	p := startAgent(t, sh)
	awaitHealth(p, stateLost)
	metrics, _ := p.Monitoring("/metrics/prometheus")
	if !regexp.MustCompile(`sluice_interceptor_state_losses_total\{.*\} 1\n`).MatchString(metrics) {
		t.Errorf("the loss is not counted:\n%s", metrics)
	}
	awaitCommit(t, sh, p, 5)
	p.Signal(syscall.SIGTERM)
	if code := p.Wait(); code != 1 {
		t.Errorf("the exit code is %d", code)
	}
	binary.WantText(t, p.Stderr(), "the state in its memory is lost", stateLost)
	binary.SameLines(t, "the output", sh.Finished(t, "out"), []string{"1", "1", "2"})
}

func TestCheckAndTheLogSayThatAReloadEndsVolatileState(t *testing.T) {
	t.Parallel()
	sh := withVolatileFilter(t, `params.job = "dedupe"`, "1", "1")
	binary.WantText(t, sh.Run(t, 0, "check", "agent.toml").Stdout(), "volatile", "reload", "dedupe")

	p := startAgent(t, sh)
	awaitCommit(t, sh, p, 2)
	sh.Write(t, "agent.toml", strings.Replace(sh.Read(t, "agent.toml"), "params.job", `timeout = "3s", params.job`, 1))
	sh.Run(t, 0, "reload", "agent.toml")
	p.AwaitLog("the state in its memory ends")
	sh.Append(t, "in.log", "1\n")
	awaitCommit(t, sh, p, 3)
	p.Stop()
	binary.SameLines(t, "the output", sh.Finished(t, "out"), []string{"1", "1"})
}

func TestAWindowMayEmitMoreThanMaxOutput(t *testing.T) {
	t.Parallel()
	const keys = 110_000
	sh := withVolatileFilter(t, `params.job = "window"`, binary.Numbered("%d", 0, keys)...)
	sh.Run(t, 0, "run", "agent.toml", "--drain")
	binary.SameLines(t, "the rows", sh.Finished(t, "out"), binary.Numbered(`{"key":"%020d","count":1}`, 0, keys))
}

func TestAFilterThatTurnsSlowKeepsItsState(t *testing.T) {
	t.Parallel()
	ids := binary.Numbered("%d", 0, 1000)
	slow := binary.Numbered("slow %d", 0, 60) // three timeouts' worth
	sh := withVolatileFilter(t, `params.job = "dedupe", timeout = "1s"`, slices.Concat(ids, slow, ids)...)
	sh.Run(t, 0, "run", "agent.toml", "--drain")
	binary.SameLines(t, "the first of each id", sh.Finished(t, "out"), ids)
}

func TestAFailedLastTickFailsTheRun(t *testing.T) {
	t.Parallel()
	sh := withVolatileFilter(t, `params.job = "bad window"`, "1", "2")
	binary.WantText(t, sh.Run(t, 1, "run", "agent.toml", "--drain").Stderr(), "bad tick", stateLost)

	// The same holds for a filter that a reload removes.
	sh.Append(t, "in.log", "3\n")
	p := startAgent(t, sh)
	awaitCommit(t, sh, p, 1)
	sh.Write(t, "agent.toml", strings.Replace(throughInterceptor(`type = "timestamp"`), "step", "other", 2)+withMonitoring)
	sh.Run(t, 0, "reload", "agent.toml")
	awaitHealth(p, stateLost)
	sh.Append(t, "in.log", "4\n")
	awaitCommit(t, sh, p, 2)
	p.Signal(syscall.SIGTERM)
	if code := p.Wait(); code != 1 {
		t.Errorf("the exit code is %d", code)
	}
	binary.SameLines(t, "the output", sh.Finished(t, "out"), []string{"4"})
}

func TestFilterTestFindsUndeclaredState(t *testing.T) {
	t.Parallel()
	for params, code := range map[string]int{
		`job = "dedupe", declare = 0`: 1,
		`job = "join", declare = 0`:   1,
		`job = "dedupe"`:              0,
		`job = "stamp", declare = 0`:  0,
	} {
		sh := binary.In(t, map[string]string{"filter.wasm": volatileModule(t), "cases.toml": `
version = 1
[[case]]
name = "keeps new events"
params = { ` + params + ` }
in = ["request 1", "request 2", "response 3"]
out = ["request 1", "request 2", "response 3"]
`})
		said := sh.Run(t, code, "filter", "test", "filter.wasm").Stdout()
		if !strings.Contains(said, "ok   keeps new events") || strings.Contains(said, "remembers earlier events") != (code == 1) {
			t.Errorf("with %s, it says:\n%s", params, said)
		}
	}
}

func TestAReloadSeesAnEditUnderMountsAndAProgramGetsTheEndOfItsInput(t *testing.T) {
	t.Parallel()
	sh := binary.In(t, map[string]string{
		"agent.toml":  throughInterceptor(wasmKeys + `, mounts = { "/app" = "." }`),
		"filter.wasm": summaryProgram(t),
		"start":       "a", "late": "x", "in.log": "1\n",
	})
	p := sh.Start(t, "run", "agent.toml")
	send := func(line string, total int) {
		sh.Append(t, "in.log", line+"\n")
		awaitCommit(t, sh, p, total)
	}
	awaitCommit(t, sh, p, 1)
	sh.Run(t, 0, "reload", "agent.toml") // only the agent's own files have changed
	send("2", 2)

	sh.Write(t, "late", "y")
	sh.Run(t, 0, "reload", "agent.toml")
	send("3", 3)

	sh.Write(t, "start", "b")
	p.Until("the agent has reloaded by itself", func() bool { return strings.Count(p.Stderr(), "reloaded") == 3 })
	send("4", 4)
	p.Stop()
	binary.SameLines(t, "the output", sh.Finished(t, "out"),
		[]string{"a 1 x", "a 2 x", "total 2", "a 3 y", "total 1", "b 4 y", "total 1"})
}
