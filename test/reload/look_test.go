//go:build integration

package reload

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

const hostile = "not a request \x1b[2J\xff"

func startParser(t *testing.T) running {
	return start(t, map[string]string{
		"agent.toml": `
			sources.logs = { type = "taildir", paths = "*.log", interceptors = ["tag", "parse"], channels = "c", poll_interval = "10ms" }
			interceptors.tag = { type = "static", headers.site = "café" }
			interceptors.parse = { type = "wasm", module = "filter.wasm", params.drop_path = "/healthz" }
			channels.c.type = "memory"
			sinks.out = { type = "console", channel = "c" }`,
		"filter.wasm": binary.Shell{}.Read(t, binary.Checkout("cmd/sluice/internal/demo/parse.wasm")),
	})
}

func request(path string) accesslog.Request {
	r := accesslog.Nth(1)
	r.Path = path
	return r
}

// look runs a command while a kept, a dropped and a failed event pass, and returns what it printed.
func (r running) look(args ...string) string {
	r.t.Helper()
	p := r.Start(r.t, args...)
	p.AwaitLog("ing ") // Tapping or Shadowing
	r.Append(r.t, "a.log", request("/kept").Line()+"\n"+request("/healthz").Line()+"\n"+hostile+"\n")
	if p.Wait() != 0 {
		r.t.Fatalf("sluice %v failed", args)
	}
	if strings.Contains(p.Stdout(), "\x1b") {
		r.t.Errorf("an event's escape reached the terminal: %q", p.Stdout())
	}
	return p.Stdout()
}

func TestTapShowsEventsBeforeAndAfter(t *testing.T) {
	r := startParser(t)
	binary.WantText(t, r.look("tap", "parse", "-n", "3"), "before  [site=café] "+request("/kept").Line()+"\nafter   [site=café] "+request("/kept").JSON(),
		"after   (dropped)", `not a request \x1b[2J\xff`+"\nafter   (failed: ")
	r.Until("the sink has it", func() bool { return r.status().Total.Out == 1 })
	binary.WantText(t, r.look("tap", "agent.toml", "sink/out", "-n", "1"), request("/kept").JSON()+"\n")

	var outcomes []string
	for _, line := range binary.Lines(r.look("tap", "parse", "-n", "3", "--json")) {
		var e struct {
			Out     []struct{ Body string }
			Dropped bool
			Failed  string
		}
		switch err := json.Unmarshal([]byte(line), &e); {
		case err != nil:
			t.Fatal(err)
		case e.Dropped:
			outcomes = append(outcomes, "dropped")
		case e.Failed != "":
			outcomes = append(outcomes, "failed")
		default:
			outcomes = append(outcomes, e.Out[0].Body)
		}
	}
	binary.SameLines(t, "the outcomes", outcomes, []string{request("/kept").JSON(), "dropped", "failed"})
}

func TestTappedCasesPassForTheLiveFilterAndFailForAnother(t *testing.T) {
	r := startParser(t)
	r.Append(t, "cases.toml", r.look("tap", "parse", "--cases", "-n", "3"))
	binary.WantText(t, r.Run(t, 0, "filter", "test").Stdout(), "3 cases passed")
	binary.WantText(t, r.Run(t, 1, "filter", "test", "--param", "drop_path=/kept").Stderr(), "2 of 3 cases failed")
}

func TestShadowReportsDifferencesAndTouchesNothing(t *testing.T) {
	r := startParser(t)
	r.Append(t, "new.wasm", stamp(t, 7))
	squeeze := func(text string) string { return regexp.MustCompile(` +`).ReplaceAllString(text, " ") }

	same := squeeze(r.look("filter", "shadow", "parse", "filter.wasm", "-n", "3"))
	binary.WantText(t, same, "Of 3 sampled events", "the same 3 100.0%")
	if !regexp.MustCompile(`live [\d,]+ ns/event, .*iB\n candidate [\d,]+ ns/event, .*iB`).MatchString(same) {
		t.Errorf("no cost in:\n%s", same)
	}
	binary.WantText(t, squeeze(r.look("filter", "shadow", "parse", "filter.wasm", "-n", "3", "--param", "drop_path=/")),
		"the same 2 ", "drops differ 1 ", "live (dropped)\n candidate [site=café] "+request("/healthz").JSON())
	binary.WantText(t, squeeze(r.look("filter", "shadow", "agent.toml", "parse", "new.wasm", "-n", "3")),
		"the same 0 ", "failures differ 1 ", "drops differ 1 ", "bodies differ 1 ", request("/kept").Line()+" module-007 none")
	binary.WantText(t, squeeze(r.look("filter", "shadow", "tag", "new.wasm", "-n", "3")), "headers differ 3 ")

	r.Stop()
	binary.SameLines(t, "the agent's output", binary.Lines(r.Stdout()), binary.Lines(strings.Repeat(request("/kept").JSON()+"\n", 4)))
}

func TestBadLooksSayWhy(t *testing.T) {
	r := startParser(t)
	r.Append(t, "broken.wasm", "text")
	binary.WantText(t, r.Run(t, 1, "tap", "prase").Stderr(), `did you mean "parse"?`)
	binary.WantText(t, r.Run(t, 2, "tap", "out", "--cases").Stderr(), `"out" is a sink`)
	binary.WantText(t, r.Run(t, 2, "tap", "out", "--rate", "0").Stderr(), "from 1 to")
	binary.WantText(t, r.Run(t, 2, "filter", "shadow", "c", "filter.wasm").Stderr(), `"c" is a channel`)
	binary.WantText(t, r.Run(t, 2, "filter", "shadow", "parse", "broken.wasm").Stderr(), "broken.wasm")
	binary.WantText(t, r.Run(t, 1, "filter", "shadow", "parse", "filter.wasm", "--for", "50ms").Stderr(), "no event entered")
	r.Stop()
	binary.WantText(t, r.Run(t, 1, "tap", "parse").Stderr(), "no agent is running")
}
