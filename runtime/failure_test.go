package runtime

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	w "github.com/sluice-stream/sluice/runtime/internal/wasmtest"
)

// maxTraps is how many traps in a row put a module under suspicion.
const maxTraps = 20

// A misbehaviour is a body that makes the guest fail, and what the reason must hold.
type misbehaviour struct {
	body   string
	reason []string
	slow   bool // it ends only by timing out
}

var misbehaviours = map[string]misbehaviour{
	"panic":           {body: "panic boom", reason: []string{"panic: boom", "main.misbehave"}},
	"abort":           {body: "abort gave up", reason: []string{"(abort): gave up", "wasm stack:", "main.misbehave"}},
	"exit":            {body: "exit", reason: []string{"exit_code(3)"}},
	"endless loop":    {body: "spin", reason: []string{"timed out after 500ms", "main.misbehave"}, slow: true},
	"blocking call":   {body: "sleep 1h", reason: []string{"timed out after 500ms", "poll_oneoff"}, slow: true},
	"deep recursion":  {body: "recurse", reason: []string{"ran out of its 64 MiB of memory"}},
	"memory blow-up":  {body: "hog", reason: []string{"raise memory_limit", "out of memory"}},
	"unknown op":      {body: "op 77", reason: []string{"malformed reply", "unknown op"}},
	"overlong record": {body: "overrun", reason: []string{"malformed reply", "cut short"}},
	"stray pointer":   {body: "stray", reason: []string{"outside the filter's memory", "sluice.log"}},
}

// poisoned returns 1,000 bodies, of which one is bad, and what the others should become.
func poisoned(at int, bad string) (in, out []string) {
	in = numbered("ok", 1000)
	in[at] = "op 5,edited,yes;ok;" + bad
	return in, slices.Delete(numbered("child", 1000), at, at+1)
}

// expectOneFailure returns the reason.
func expectOneFailure(r rig, at int, bad string) string {
	r.t.Helper()
	in, out := poisoned(at, bad)
	b := batchOf(in...)
	failures := r.apply(b).Failures
	expect(r.t, describe(b), out...)
	if len(failures) != 1 || string(failures[0].Event.Body()) != in[at] || failures[0].Event.HeaderCount() != 0 {
		r.t.Fatalf("want event %d to fail as it arrived; got %v", at, failures)
	}
	return failures[0].Reason
}

func TestMisbehaviourCostsOneEvent(t *testing.T) {
	wasm, err := os.ReadFile(guestPath)
	if err != nil {
		t.Fatal(err)
	}
	hash := fmt.Sprintf("sha256:%.8x", sha256.Sum256(wasm))
	for name, m := range misbehaviours {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			counter := "wasm_traps"
			if m.slow {
				r.Timeout = shortTimeout
				counter = "wasm_timeouts"
			}
			reason := expectOneFailure(r.open(), 617, m.body)
			for _, want := range append(m.reason, hash) {
				if !strings.Contains(reason, want) {
					t.Errorf("the reason lacks %q:\n%s", want, reason)
				}
			}
			if n := r.metric(counter); n < 2 || n != r.metric("wasm_resets") {
				t.Errorf("metrics: %v", r.env.Metrics.Read())
			}
		})
	}
}

func TestBadEventIsFoundWhateverTheCursorSays(t *testing.T) {
	for _, cursor := range []string{"true", "stuck", "wild"} {
		for _, at := range []int{0, 510, 999} {
			r := newRig(t)
			r.Params = map[string]any{"cursor": cursor}
			expectOneFailure(r.open(), at, "abort")
			if resets := r.metric("wasm_resets"); resets > 12 || cursor == "true" && resets != 2 {
				t.Errorf("a %s cursor cost %d instances for event %d", cursor, resets, at)
			}
		}
	}
}

func TestFaultsOfTheWholeCallFailItsEvent(t *testing.T) {
	process := func(code string) w.Func { return w.Func{Name: "sluice_process", Params: 2, Code: code} }
	for want, f := range map[string]w.Func{
		"stack overflow":              process(w.Param(0) + w.Param(1) + w.Call(3)),
		"out of bounds memory access": process(w.Const(-8) + w.Const(0) + w.Store),
		"malformed reply: 4294967295": process(w.Const(8) + w.Const(-1) + w.Store),
	} {
		r := newRig(t)
		r.Module = tempFile(t, tiny(f).Bytes())
		if failures := r.open().apply(batchOf("x")).Failures; len(failures) != 1 || !strings.Contains(failures[0].Reason, want) {
			t.Errorf("got %v, want %q", failures, want)
		}
	}
}

// Left to burn its fuel, this loop would take an hour to reach a tick.
func TestLoopOfSlowImportsTimesOut(t *testing.T) {
	m := tiny(w.Func{Name: "sluice_process", Params: 2, Code: w.Forever(w.Const(1024) + w.Const(15<<20) + w.Call(0))})
	m.Imports = []w.Import{{Module: "sluice", Name: "random", Params: 2}}
	m.Pages = 255
	r := newRig(t)
	r.Module = tempFile(t, m.Bytes())
	r.Timeout = shortTimeout
	if failures := r.open().apply(batchOf("x")).Failures; len(failures) != 1 || !strings.Contains(failures[0].Reason, "timed out") {
		t.Errorf("got %v", failures)
	}
}

func TestALeakCostsNoEvent(t *testing.T) {
	r := newRig(t).open()
	expect(t, r.run(numbered("leak 200000;ok", 1000)...), numbered("child", 1000)...)
	if r.metric("wasm_traps") == 0 {
		t.Errorf("no instance wore out: %v", r.env.Metrics.Read())
	}
}

func TestOnError(t *testing.T) {
	const (
		trap = "op 3,,x;ok;abort"
		fail = "op 3,,x;ok;op 2,,no good;op 5,late,edit;ok"
	)
	for onError, want := range map[string]struct{ out, failed []string }{
		"dead_letter": {[]string{"a", "b"}, []string{trap, fail}},
		"pass":        {[]string{"a", trap, fail, "b"}, nil},
		"drop":        {[]string{"a", "b"}, nil},
	} {
		r := newRig(t)
		r.OnError = onError
		b := batchOf("a", trap, fail, "b")
		var failed []string
		for _, f := range r.open().apply(b).Failures {
			failed = append(failed, string(f.Event.Body()))
		}
		expect(t, describe(b), want.out...)
		expect(t, failed, want.failed...)
		if n := r.metric("wasm_failed_events"); n != 2 {
			t.Errorf("%s counted %d failures", onError, n)
		}
	}
}

func TestWhatAGuestSaidIsPrivateInEveryError(t *testing.T) {
	const secret = "4111"
	_, hold := newRig(t).open().broken("abort").try(batchOf(numbered("abort › "+secret+"\n", maxTraps)...))

	program := newProgramRig(t, "flush")
	program.Format = "json"
	_, malformed := program.open().broken(hide("{")).try(batchOf(slices.Repeat([]string{hide(`{"` + secret + `":1}`)}, maxTraps)...))

	ticker := newRig(t)
	ticker.Params = map[string]any{"tick_ms": 1000, "tick": "panic"}
	ticker.open().run("tally")
	tick := ticker.Tick(t.Context(), pipeline.NewBatch(), false)

	refuser := newRig(t)
	refuser.Params = map[string]any{"refuse": secret}
	starter := newProgramRig(t, "unknown")

	for _, c := range []struct {
		err             error
		private, public string
	}{
		{hold, "> " + secret, "trapped (abort)"},
		{malformed, `"` + secret, "unknown key"},
		{tick, "bad tick", "wasm stack"},
		{refuser.Check(refuser.env), secret, "refuses its params"},
		{starter.Check(starter.env), "no such style", "exit_code(2)"},
	} {
		text := fmt.Sprint(c.err, "; the next problem")
		public := pipeline.Public(text)
		if !strings.Contains(text, c.private) || strings.Contains(public, c.private) ||
			!strings.Contains(public, c.public) || !strings.HasSuffix(public, "the next problem") {
			t.Errorf("the owner sees %q\nothers see %q", text, public)
		}
	}
}

func TestDeliberateAndScatteredFailuresNeverHold(t *testing.T) {
	r := newRig(t).open()
	failures := r.apply(batchOf(slices.Repeat([]string{"op 2,,not JSON"}, 1000)...)).Failures
	if len(failures) != 1000 || failures[0].Reason != "not JSON" || r.metric("wasm_resets") != 0 {
		t.Errorf("%d failures; metrics %v", len(failures), r.env.Metrics.Read())
	}
	if out := r.run(slices.Repeat([]string{"abort", "fine"}, 25)...); len(out) != 25 {
		t.Errorf("%d events came out", len(out))
	}
}

func TestTrapInATickReplacesTheInstance(t *testing.T) {
	r := newRig(t)
	r.Params = map[string]any{"tick_ms": 1000, "tick": "panic"}
	expect(t, r.open().run("tally", "tally"), "1", "2")
	if err := r.Tick(t.Context(), pipeline.NewBatch(), false); err == nil || !strings.Contains(err.Error(), "bad tick") {
		t.Errorf("got %v", err)
	}
	expect(t, r.run("tally"), "1")
}

// canceller is a log destination that ends a context.
type canceller context.CancelFunc

func (c canceller) Write(p []byte) (int, error) {
	c()
	return len(p), nil
}

func TestShutdownStopsAGuestAndBlamesNoEvent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := newRig(t)
	r.env.Log = slog.New(slog.NewTextHandler(canceller(cancel), nil))
	_, err := agenttest.Apply(ctx, r.open().filter, batchOf("log;spin"))
	if !errors.Is(err, context.Canceled) || r.metric("wasm_failed_events")+r.metric("wasm_traps") != 0 {
		t.Errorf("got %v, and metrics %v", err, r.env.Metrics.Read())
	}
}
