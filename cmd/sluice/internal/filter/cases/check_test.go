package cases

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/filters/builtin/reduce"
	"github.com/sluice-stream/sluice/pipeline"
)

// obedient does what each body says, and emits the number of events so far in each tick.
type obedient struct {
	Ticks  bool `toml:"ticks"`
	Refuse bool `toml:"refuse"`

	env  pipeline.Env
	seen int
}

func (o *obedient) Check(pipeline.Env) error {
	if o.Refuse {
		return errors.New("as told")
	}
	return nil
}

func (o *obedient) Open(_ context.Context, env pipeline.Env) error {
	o.env = env
	return nil
}

func (o *obedient) Intercept(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		o.env.Metrics.Counter("filter_seen").Add(1)
		o.seen++
		switch string(e.Body()) {
		case "drop":
			e.Drop()
		case "fail":
			e.Fail("on purpose")
		case "mark":
			e.SetHeader("h", []byte("v"))
			e.Route("b")
			e.Route("a")
		}
	}
	return nil
}

func (o *obedient) TickInterval() time.Duration {
	if o.Ticks {
		return time.Hour
	}
	return 0
}

func (o *obedient) Tick(_ context.Context, b *pipeline.Batch, last bool) error {
	b.Add(fmt.Append(nil, o.seen, last))
	return nil
}

func TestCheck(t *testing.T) {
	const marked = `+ { body = "mark", headers = { h = "v" }, routes = ["a", "b"] }`
	host := harness.Host{Definition: pipeline.DefineInterceptor[obedient]("obedient", ""), Log: slog.New(slog.DiscardHandler)}
	for keys, want := range map[string]string{
		`in = ["a", "drop", "fail", "mark"]; out = ["a", "mark"]; failed = ["purpose"]; dropped = 1; counters.seen = 4`: "",

		`in = "mark"; out = { headers = { h = "v" }, routes = ["b", "a"] }`:                                   "",
		`wasm.ticks = true; in = ["a", { tick = true }, "drop"]; out = ["a", "1 false", "2 true"]`:            "",
		`wasm.ticks = true; in = ["drop", { restart = true }]; out = ["1 true", "0 true"]; counters.seen = 1`: "",
		`wasm.refuse = true; refused = "told"`:                                                                "",

		`in = ["a", "b", "c", "d"]; out = ["a", "b", "x", "d"]`: `out, from number 2:;   "b"; - "x"; + "c";   "d"`,
		`in = ["a", "b", "c"]; out = ["b"]`:                     `out, from number 1:; + "a";   "b"; + "c"`,
		`in = ["a", "drop"]; out = ["a", "drop"]`:               `out, from number 1:;   "a"; - "drop"`,
		`in = "a"`:                                  `out, from number 1:; + "a"`,
		`in = "mark"; out = { headers = {} }`:       "out, from number 1:; - { headers = {} }; " + marked,
		`in = "mark"; out = { routes = "a" }`:       `out, from number 1:; - { routes = ["a"] }; ` + marked,
		`in = ""; out = { no_body = true }`:         `out, from number 1:; - { no_body = true }; + ""`,
		`in = { no_body = true }; out = ""`:         `out, from number 1:; - ""; + { no_body = true }`,
		`in = ["drop", "fail"]`:                     "failed, from number 1:; + event 2: on purpose",
		`in = "fail"; failed = "other"`:             `failed, from number 1:; - "other"; + event 1: on purpose`,
		`in = "drop"; dropped = 0`:                  "dropped:; - 0; + 1",
		`in = "drop"; counters.seen = 2`:            "counter seen:; - 2; + 1",
		`in = { tick = true }`:                      "the case has a tick, but the filter has not asked for ticks; to fire timers, use advance or close_windows",
		`refused = "told"`:                          `refused:; - "told"; + the filter started`,
		`wasm.refuse = true; refused = "any other"`: `refused:; - "any other"; + as told`,
	} {
		cases, err := parse("f", "[[case]]\n"+strings.ReplaceAll(keys, "; ", "\n"))
		if err != nil {
			t.Fatal(err)
		}
		lines, err := cases[0].Check(t.Context(), host)
		if got := strings.Join(lines, "; "); err != nil || got != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", keys, got, err, want)
		}
	}
}

func TestActions(t *testing.T) {
	host := harness.Host{Definition: reduce.Interceptor, Log: slog.New(slog.DiscardHandler)}
	const row = `{"reduce":{"start":"2030-01-01T00:00:00.000Z","end":"2030-01-01T00:01:00.000Z","events":2,"closed_by":"window"}}`
	for in, closes := range map[string]bool{
		`"a", "b"`: false,
		`"a", { advance = "59s" }, "b", { restart = true }`:      false,
		`"a", { advance = "59s" }, "b", { advance = "1s" }`:      true,
		`"a", { restart = true }, "b", { close_windows = true }`: true,
	} {
		cases, err := parse("f", "now = 2030-01-01T00:00:00Z\nwasm.window = '1m'\n[[case]]\nin = ["+in+"]")
		if err != nil {
			t.Fatal(err)
		}
		var want []string
		if closes {
			want = []string{"out, from number 1:", `+ { body = '` + row + `', headers = { timestamp = "1893456000000" } }`}
		}
		if got, err := cases[0].Check(t.Context(), host); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s\n got %q (%v)\nwant %q", in, got, err, want)
		}
	}
}

func TestAFailureHintsAtTime(t *testing.T) {
	host := harness.Host{Definition: reduce.Interceptor, Log: slog.New(slog.DiscardHandler)}
	for in, want := range map[string]string{
		`{ body = "a", headers.timestamp = "2026-01-01T12:00:00Z" }, { advance = "1m" }`:       "{ close_windows = true }",
		`{ body = "a", headers.timestamp = "2030-01-01T12:00:00Z" }, { close_windows = true }`: "set now",
	} {
		cases, err := parse("f", "wasm.window = '1m'\n[[case]]\nout = 'a row'\nin = ["+in+"]")
		if err != nil {
			t.Fatal(err)
		}
		lines, err := cases[0].Check(t.Context(), host)
		if err != nil || !strings.Contains(lines[len(lines)-1], want) {
			t.Errorf("%s\n got %q (%v)\nwant %s", in, lines, err, want)
		}
	}
}

func TestALongDiffIsCut(t *testing.T) {
	lines := diff("out", nil, make([]Event, 1000), Event.accepts, Event.String, Event.String)
	if last := lines[len(lines)-1]; len(lines) > maxDiffLines+2 || !strings.Contains(last, "0 expected in all, and 1000 came") {
		t.Errorf("%d lines, ending in %q", len(lines), last)
	}
}
