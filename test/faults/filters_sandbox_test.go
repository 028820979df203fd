//go:build integration

package faults

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const filtersWasm = `type = "wasm", module = "filter.wasm"`

func filtersHasOutput(sh binary.Shell) bool {
	files, _ := filepath.Glob(filepath.Join(sh.Dir, "out", "*"))
	return len(files) > 0
}

func TestNoEventIsBlamedForTheOutputOfItsBatch(t *testing.T) {
	t.Parallel()
	const inputs = 1110 // whose output counts as just over 256 MiB
	sh := binary.In(t, map[string]string{
		"agent.toml": filtersConfig(filtersWasm), "filter.wasm": filtersSDKModule(t), "in.log": filtersLines("split %04d", inputs),
	})
	// The batch is stored in parts, and a kill between two of them repeats none.
	p := sh.Start(t, "run", "agent.toml")
	p.Until("the sink has begun a file", func() bool { return filtersHasOutput(sh) })
	if peak := filtersPeakMiB(t, p); peak > 400 {
		t.Fatalf("the agent took %d MiB", peak)
	}
	p.Kill()
	filtersDrain(t, sh)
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

// filtersMonitored starts an agent on some input, and returns a function that reads its monitoring address.
func filtersMonitored(t *testing.T, input string) (p *binary.Process, get func(path string) string) {
	sh := binary.In(t, map[string]string{
		"agent.toml":  filtersConfig(filtersWasm) + `monitoring.listen = "127.0.0.1:0"`,
		"filter.wasm": filtersSDKModule(t),
		"in.log":      input,
	})
	p = sh.Start(t, "run", "agent.toml")
	listening := regexp.MustCompile(`listening .*address=(\S+)`)
	p.Until("it listens", func() bool { return listening.MatchString(p.Stderr()) })
	address := listening.FindStringSubmatch(p.Stderr())[1]
	return p, func(path string) string {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
}

const filtersCard = "4111111111111111"

var filtersPublicPaths = []string{"/healthz", "/readyz", "/metrics", "/metrics/prometheus", "/view.json"}

func TestMonitoringHidesWhatAFilterPanickedWith(t *testing.T) {
	t.Parallel()
	p, get := filtersMonitored(t, filtersLines("panic %d › "+filtersCard, 25))
	p.Until("health shows the hold", func() bool { return strings.Contains(get("/healthz"), "20 events in a row") })
	for _, path := range filtersPublicPaths {
		if text := get(path); strings.Contains(text, filtersCard) {
			t.Errorf("%s shows the event: %.500s", path, text)
		}
	}
	p.AwaitLog(filtersCard)
}

func TestMonitoringHidesACounterNamedAfterAnEvent(t *testing.T) {
	t.Parallel()
	p, get := filtersMonitored(t, "count "+filtersCard+"\ncount again\n")
	counted := regexp.MustCompile(`name="counted".* 2\n`)
	p.Until("the filter's constant name is shown", func() bool { return counted.MatchString(get("/metrics/prometheus")) })
	for _, path := range filtersPublicPaths {
		if strings.Contains(get(path), filtersCard) {
			t.Errorf("%s shows the event", path)
		}
	}
}

func TestOneWorkerWithoutStateIsExactlyOnce(t *testing.T) {
	t.Parallel()
	input := filtersLines("line %d", 20_000)
	sh := binary.In(t, map[string]string{
		"agent.toml": filtersConfig(filtersWasm + ", workers = 1"), "filter.wasm": filtersSDKModule(t), "in.log": input,
	})
	if said := sh.Run(t, 0, "check", "agent.toml").Stdout(); !strings.Contains(said, "exactly once") || strings.Contains(said, "keeps state") {
		t.Fatalf("check says:\n%s", said)
	}

	p := sh.Start(t, "run", "agent.toml")
	p.Until("the sink has begun a file", func() bool { return filtersHasOutput(sh) })
	p.Kill()
	filtersDrain(t, sh)
	binary.SameLines(t, "after a kill", sh.Finished(t, "out"), binary.Lines(input))
}

func TestAProgramSeesEveryEventUnlessItIsSaidToBeStateless(t *testing.T) {
	t.Parallel()
	ids := filtersLines("%d", 1000)
	sh := binary.In(t, map[string]string{
		"agent.toml":     filtersConfig(filtersWasm),
		"stateless.toml": filtersConfig(filtersWasm + ", stateful = false"),
		"filter.wasm":    filtersProgram(t),
		"in.log":         strings.Repeat(ids, 50),
	})
	sh.Env = []string{"GOMAXPROCS=4"}
	filtersDrain(t, sh)
	binary.SameLines(t, "the first of each id", sh.Finished(t, "out"), binary.Lines(ids))

	if said := sh.Run(t, 0, "check", "agent.toml").Stdout(); strings.Contains(said, "exactly once") || !strings.Contains(said, "keeps state") {
		t.Errorf("check says:\n%s", said)
	}
	if said := sh.Run(t, 0, "check", "stateless.toml").Stdout(); !strings.Contains(said, "exactly once") {
		t.Errorf("for a stateless program, check says:\n%s", said)
	}
}
