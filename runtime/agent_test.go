package runtime

import (
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSamples(t *testing.T) {
	agenttest.CheckSample(t, Interceptor, "../docs/sandbox.md")
	agenttest.CheckSample(t, Selector, "../docs/sandbox.md")
}

// guestPipeline returns the config of a source NAME whose events pass a module on their way to the sink NAME_out.
func guestPipeline(name, module, keys string) string {
	return strings.NewReplacer("NAME", name, "MODULE", fmt.Sprintf("%q", module), "KEYS", keys).Replace(`
		[sources.NAME]
		type = "feed"
		interceptors = ["NAME_filter"]
		channels = ["NAME_queue"]
		[interceptors.NAME_filter]
		type = "wasm"
		module = MODULE
		memory_limit = "64MiB"
		max_output = "1MiB"
		KEYS
		[channels.NAME_queue]
		type = "memory"
		[sinks.NAME_out]
		type = "capture"
		channel = "NAME_queue"
	`)
}

// startAgent starts an agent that has the guests compiled already.
func startAgent(t *testing.T, config string) *agenttest.Agent {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "data", "cache"), os.DirFS(cacheDir)); err != nil {
		t.Fatal(err)
	}
	return agenttest.Start(t, agenttest.Setup{Config: config, Dir: dir, Components: []pipeline.Definition{Interceptor, Selector}})
}

func TestAgentDelivers999AndDeadLettersOne(t *testing.T) {
	t.Parallel()
	expectAgentToSpare999(t, guestPath, "", misbehaviours, func(bad string) (in, out []string) { return poisoned(617, bad) })
}

// expectAgentToSpare999 gives each misbehaviour a source, and the events that poison makes, with number 617 bad.
func expectAgentToSpare999(t *testing.T, module, keys string, misbehaviours map[string]misbehaviour, poison func(string) (in, out []string)) {
	var config string
	sources := map[string]misbehaviour{}
	for name, m := range misbehaviours {
		source := notSnakeCase.ReplaceAllString(name, "_")
		timeout := "1m"
		if m.slow {
			timeout = shortTimeout.String()
		}
		sources[source] = m
		config += guestPipeline(source, module, fmt.Sprintf("timeout = %q\n%s", timeout, keys))
	}
	a := startAgent(t, config)
	for source, m := range sources {
		in, _ := poison(m.body)
		a.Feed(source, agenttest.Lines(in...)...)
	}
	for source := range sources {
		a.Await(source+"_out", 999)
	}
	if err := a.Stop(); err != nil {
		t.Fatal(err)
	}

	letters := a.DeadLetters()
	if len(letters) != len(sources) {
		t.Fatalf("%d dead letters for %d sources", len(letters), len(sources))
	}
	for _, letter := range letters {
		m := sources[letter.Source]
		in, out := poison(m.body)
		expect(t, agenttest.Bodies(a.Received(letter.Source+"_out")), out...)
		lacking := func(want string) bool { return !strings.Contains(letter.Reason, want) }
		if letter.Body != in[617] || letter.Headers != nil || slices.ContainsFunc(m.reason, lacking) {
			t.Errorf("the dead letter is %+v", letter)
		}
	}
}

func TestOtherPipelinesDoNotNotice(t *testing.T) {
	a := startAgent(t, "[agent]\nshutdown_timeout = \"100ms\"\n"+
		guestPipeline("spinning", guestPath, `timeout = "1h"`)+guestPipeline("broken", string(alwaysTraps(t)), "")+guestPipeline("sound", guestPath, ""))
	a.Feed("spinning", agenttest.Lines("log now spinning;spin")...)
	a.Feed("broken", agenttest.Lines(numbered("any", hopelessTraps)...)...)
	agenttest.Eventually(t, "one filter spins and another is held", func() bool {
		return strings.Contains(a.Log(), "now spinning") && strings.Contains(a.Log(), "held back")
	})

	goruntime.GC() // which would wait for ever on an unguarded guest
	a.Feed("sound", agenttest.Lines(numbered("ok", 1000)...)...)
	expect(t, agenttest.Bodies(a.Await("sound_out", 1000)), numbered("child", 1000)...)
	if letters := a.DeadLetters(); len(letters) != 0 {
		t.Errorf("%d dead letters", len(letters))
	}
}

func TestReleaseLetsTheHeldBatchThrough(t *testing.T) {
	a := startAgent(t, guestPipeline("in", string(alwaysTraps(t)), ""))
	a.Feed("in", agenttest.Lines(numbered("any", hopelessTraps)...)...)
	agenttest.Eventually(t, "the filter is held", func() bool { return strings.Contains(a.Log(), "held back") })
	if err := (admin.Remote{DataDir: a.DataDir()}).Release(t.Context(), "in_filter"); err != nil {
		t.Fatal(err)
	}
	if err := a.Stop(); err != nil || len(a.DeadLetters()) != hopelessTraps {
		t.Errorf("stopped with %v, and %d dead letters", err, len(a.DeadLetters()))
	}
}

func TestSelectorRoutesAndTicksReachTheSink(t *testing.T) {
	a := startAgent(t, fmt.Sprintf(`
		[sources.in]
		type = "feed"
		interceptors = ["window"]
		selector = "route"
		channels = ["left", "right"]
		[interceptors.window]
		type = "wasm"
		module = %[1]q
		params = { tick_ms = 3_600_000 }
		[selectors.route]
		type = "wasm"
		module = %[1]q
		params = { route = "right" }
		[channels]
		left.type = "memory"
		right.type = "memory"
		[sinks]
		to_left = { type = "capture", channel = "left" }
		to_right = { type = "capture", channel = "right" }
	`, guestPath))
	a.Feed("in", agenttest.Lines("a", "op 7,left", "b")...)
	a.Await("to_right", 3)
	if err := a.Stop(); err != nil {
		t.Fatal(err)
	}
	expect(t, agenttest.Bodies(a.Received("to_left")), "op 7,left")
	expect(t, agenttest.Bodies(a.Received("to_right")), "a", "op 7,left", "b", "seen 3")
}
