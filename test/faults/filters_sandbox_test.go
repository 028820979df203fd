//go:build integration

package faults

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const wasmKeys = `type = "wasm", module = "filter.wasm"`

func hasOutput(sh binary.Shell) bool {
	files, _ := filepath.Glob(filepath.Join(sh.Dir, "out", "*"))
	return len(files) > 0
}

func TestNoEventIsBlamedForTheOutputOfItsBatch(t *testing.T) {
	t.Parallel()
	const inputs = 1110 // whose output counts as just over 256 MiB
	sh := binary.In(t, map[string]string{
		"agent.toml": throughInterceptor(wasmKeys), "filter.wasm": sdkModule(t), "in.log": binary.Text(binary.Numbered("split %04d", 0, inputs)...),
	})
	// The batch is stored in parts, and a kill between two of them repeats none.
	p := sh.Start(t, "run", "agent.toml")
	p.Until("the sink has begun a file", func() bool { return hasOutput(sh) })
	wantPeakAtMost(t, p, 400)
	p.Kill()
	drain(t, sh)
	lines := sh.Finished(t, "out")
	if len(lines) != inputs*1000 {
		t.Fatalf("%d events arrived, want %d", len(lines), inputs*1000)
	}
	for i, line := range lines {
		if order := line[6:10] + line[102:]; order != fmt.Sprintf("%07d", i) {
			t.Fatalf("event %d is %s", i, line)
		}
	}
}

// startMonitoredFilter starts an agent on some input, and returns a function that reads its monitoring address.
func startMonitoredFilter(t *testing.T, input string) (p *binary.Process, get func(path string) string) {
	sh := binary.In(t, map[string]string{
		"agent.toml":  throughInterceptor(wasmKeys) + `monitoring.listen = "127.0.0.1:0"`,
		"filter.wasm": sdkModule(t),
		"in.log":      input,
	})
	p = sh.Start(t, "run", "agent.toml")
	return p, func(path string) string {
		page, _ := p.Monitoring(path)
		return page
	}
}

const cardNumber = "4111111111111111"

func TestMonitoringHidesWhatAFilterPanickedWith(t *testing.T) {
	t.Parallel()
	p, get := startMonitoredFilter(t, binary.Text(binary.Numbered("panic %d › "+cardNumber, 0, 25)...))
	p.Until("health shows the traps", func() bool { return strings.Contains(get("/healthz"), "20 events in a row") })
	for _, path := range monitoringPaths {
		if text := get(path); strings.Contains(text, cardNumber) {
			t.Errorf("%s shows the event: %.500s", path, text)
		}
	}
	p.AwaitLog(cardNumber)
}

func TestMonitoringHidesACounterNamedAfterAnEvent(t *testing.T) {
	t.Parallel()
	p, get := startMonitoredFilter(t, "count "+cardNumber+"\ncount again\n")
	counted := regexp.MustCompile(`name="counted".* 2\n`)
	p.Until("the filter's constant name is shown", func() bool { return counted.MatchString(get("/metrics/prometheus")) })
	for _, path := range monitoringPaths {
		if strings.Contains(get(path), cardNumber) {
			t.Errorf("%s shows the event", path)
		}
	}
}

func TestOneWorkerWithoutStateIsExactlyOnce(t *testing.T) {
	t.Parallel()
	input := binary.Text(binary.Numbered("line %d", 0, 20_000)...)
	sh := binary.In(t, map[string]string{
		"agent.toml": throughInterceptor(wasmKeys + ", workers = 1"), "filter.wasm": sdkModule(t), "in.log": input,
	})
	if said := sh.Run(t, 0, "check", "agent.toml").Stdout(); !strings.Contains(said, "exactly once") || strings.Contains(said, "keeps state") {
		t.Fatalf("check says:\n%s", said)
	}

	p := sh.Start(t, "run", "agent.toml")
	p.Until("the sink has begun a file", func() bool { return hasOutput(sh) })
	p.Kill()
	drain(t, sh)
	binary.SameLines(t, "after a kill", sh.Finished(t, "out"), binary.Lines(input))
}

func TestAProgramSeesEveryEventUnlessItIsSaidToBeStateless(t *testing.T) {
	t.Parallel()
	ids := binary.Text(binary.Numbered("%d", 0, 1000)...)
	sh := binary.In(t, map[string]string{
		"agent.toml":     throughInterceptor(wasmKeys),
		"stateless.toml": throughInterceptor(wasmKeys + ", stateful = false"),
		"filter.wasm":    dedupeProgram(t),
		"in.log":         strings.Repeat(ids, 50),
	})
	sh.Env = []string{"GOMAXPROCS=4"}
	drain(t, sh)
	binary.SameLines(t, "the first of each id", sh.Finished(t, "out"), binary.Lines(ids))

	if said := sh.Run(t, 0, "check", "agent.toml").Stdout(); strings.Contains(said, "exactly once") || !strings.Contains(said, "keeps state") {
		t.Errorf("check says:\n%s", said)
	}
	if said := sh.Run(t, 0, "check", "stateless.toml").Stdout(); !strings.Contains(said, "exactly once") {
		t.Errorf("for a stateless program, check says:\n%s", said)
	}
}
