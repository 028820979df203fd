package sample

import (
	"fmt"
	"slices"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/filters/builtin/match"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, "../../../docs/expressions.md") }

// kept returns what passes of 10,000 events, whose field k counts up, and whose ids are those of lines in a file.
func kept(t *testing.T, keys, file string) []string {
	var events []agenttest.Event
	for i := range int64(10_000) {
		events = append(events, agenttest.Event{Body: fmt.Sprintf(`{"k":%d}`, i), ID: pipeline.DeriveID(file).At(i * 100)})
	}
	out, _ := bt.Run(t, bt.Step(t, Interceptor, keys), events...)
	return agenttest.Bodies(out)
}

func TestTheShareIsKept(t *testing.T) {
	for keys, want := range map[string]int{
		"percent = 10": 1000, "percent = 10\nkey = 'body.k'": 1000, "percent = 50\nkey = 'body.missing'": 5000,
		"percent = 0": 0, "percent = 100": 10_000,
	} {
		got := len(kept(t, keys, "a"))
		if slack := min(want, 10_000-want) / 10; got < want-slack || got > want+slack {
			t.Errorf("%s: kept %d", keys, got)
		}
	}
}

func TestAnEventThatIsReadAgainHasTheSameFate(t *testing.T) {
	if !slices.Equal(kept(t, "percent = 10", "a"), kept(t, "percent = 10", "a")) {
		t.Error("the choice changed")
	}
}

// The keys that pass are pinned, since agents of all versions must agree.
func TestAKeyHasTheSameFateEverywhere(t *testing.T) {
	for _, file := range []string{"a", "b"} {
		if got := fmt.Sprint(kept(t, "percent = 10\nkey = 'body.k'", file)[:3]); got != `[{"k":0} {"k":7} {"k":14}]` {
			t.Error(got)
		}
	}
}

func TestMistakesAndFailures(t *testing.T) {
	bt.Refuses(t, Interceptor, "percent = 101", "from 0 to 100")
	bt.Refuses(t, Interceptor, "percent = 1\nkey = 'user'", "body.user")
	bt.Check(t, Interceptor, "percent = 100\nkey = 'int(text)'", bt.Case{In: "1"}, bt.Case{In: "x", Fails: "key: int"})
}

func TestFailureHeaderCoversWhenUnlessTheInterceptorHidesData(t *testing.T) {
	a := agenttest.Start(t, agenttest.Setup{Components: []pipeline.Definition{Interceptor, match.Replace}, Config: `
		sources.in = { type = "feed", interceptors = ["some", "mask"], channels = "c" }
		interceptors.some = { type = "sample", percent = 0, when = "body.a > 1", failure_header = "why" }
		interceptors.mask = { type = "search_replace", pattern = "x", when = "body.b > 1", failure_header = "why" }
		channels.c.type = "memory"
		sinks.out = { type = "capture", channel = "c" }`})
	a.Feed("in", agenttest.Lines(`{"b":"x"}`, `{"a":"x"}`)...)
	if got := a.Await("out", 1)[0]; got.Body != `{"a":"x"}` || got.Headers["why"] == "" {
		t.Errorf("got %+v", got)
	}
	agenttest.Eventually(t, "the unmasked event is a dead letter", func() bool { return len(a.DeadLetters()) == 1 })
}

func TestBrokenJSONIsSampledAndRoutedAsTextIs(t *testing.T) {
	a := agenttest.Start(t, agenttest.Setup{Components: []pipeline.Definition{Interceptor}, Config: `
		sources.in = { type = "feed", interceptors = ["all"], selector = "route", channels = "c" }
		interceptors.all = { type = "sample", percent = 100, key = "body.id", when = "body.a != 1" }
		selectors.route = { type = "rules", rules = [{ when = "body.a == nil", channels = "c" }] }
		channels.c.type = "memory"
		sinks.out = { type = "capture", channel = "c" }`})
	a.Feed("in", agenttest.Lines(`{"a":1`)...)
	if got := a.Await("out", 1)[0]; got.Body != `{"a":1` {
		t.Errorf("got %+v", got)
	}
}
