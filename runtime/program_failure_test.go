package runtime

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

var programMisbehaviours = map[string]misbehaviour{
	"too few answers":  {body: "silent", reason: []string{"gave no answer"}},
	"too many answers": {body: "twice", reason: []string{"more than one answer"}},
	"crash":            {body: "panic", reason: []string{"panic: boom", "main.misbehave"}},
	"exit code":        {body: "exit", reason: []string{"exit_code(3)"}},
	"early exit":       {body: "quit", reason: []string{"gave no answer"}},
	"endless loop":     {body: "spin", reason: []string{"timed out after 500ms", "main.misbehave"}, slow: true},
	"sleep":            {body: "sleep", reason: []string{"timed out after 500ms"}, slow: true},
	"flood":            {body: "flood", reason: []string{"raise max_output"}},
	"memory blow-up":   {body: "hog", reason: []string{"raise memory_limit"}},
}

// expectFailures runs 1,000 events, of which those in bad must fail and the others get their own answers.
func expectFailures(r rig, bad map[int]string) (reasons string) {
	r.t.Helper()
	in := numbered("ok", 1000)
	out := numbered("child", 1000)
	for at, body := range bad {
		in[at] = body
		out[at] = ""
	}
	b := batchOf(in...)
	failures := r.apply(b).Failures
	expect(r.t, describe(b), slices.DeleteFunc(out, func(body string) bool { return body == "" })...)
	for _, f := range failures {
		if string(f.Event.Body()) != bad[f.Index] {
			r.t.Errorf("event %d failed: %s", f.Index, f.Reason)
		}
		reasons += f.Reason
	}
	if len(failures) != len(bad) {
		r.t.Errorf("%d events failed, want %d", len(failures), len(bad))
	}
	return reasons
}

func TestMisbehaviourOfAProgramThatBuffersCostsOneEvent(t *testing.T) {
	t.Parallel()
	for name, m := range programMisbehaviours {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newProgramRig(t, "buffer")
			at := 617
			if m.slow {
				r.Timeout = shortTimeout
				at = 1 // a later one takes more timeouts to find
			}
			reason := expectFailures(r.open(), map[int]string{at: m.body})
			for _, want := range append(m.reason, r.module.String()) {
				if !strings.Contains(reason, want) {
					t.Errorf("the reason lacks %q:\n%s", want, reason)
				}
			}
		})
	}
}

func TestMissingAndSpareAnswersDoNotCancelOut(t *testing.T) {
	for _, style := range styles {
		expectFailures(newProgramRig(t, style).open(), map[int]string{3: "silent", 990: "twice"})
		expectFailures(newProgramRig(t, style).open(), map[int]string{5: "twice", 6: "silent"})
	}
}

func TestProgramThatLeaksCostsNoEvent(t *testing.T) {
	r := newProgramRig(t, "flush").open()
	expect(t, r.run(numbered("leak", 500)...), slices.Repeat([]string{"leaked"}, 500)...)
	if r.metric("wasm_resets") == 0 {
		t.Error("no instance wore out")
	}
	_ = r.Close()
	if r.env.Metrics.Gauge("wasm_memory_bytes").Load() != 0 {
		t.Errorf("memory is left: %v", r.env.Metrics.Read())
	}
}

func TestBrokenProgramIsHeldButLineBreaksHoldNothing(t *testing.T) {
	r := newProgramRig(t, "flush").open()
	if failures := r.apply(batchOf(numbered("a\n", 30)...)).Failures; len(failures) != 30 {
		t.Errorf("%d events failed", len(failures))
	}
	_, err := newProgramRig(t, "flush").open().broken("silent").try(batchOf(numbered("silent", 30)...))
	expectHold(t, err)
}

func TestShutdownStopsAProgramAndBlamesNoEvent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := newProgramRig(t, "flush")
	r.env.Log = slog.New(slog.NewTextHandler(canceller(cancel), nil))
	_, err := agenttest.Apply(ctx, r.open().filter, batchOf("log"))
	if !errors.Is(err, context.Canceled) || r.metric("wasm_failed_events")+r.metric("wasm_traps") != 0 {
		t.Errorf("got %v, and metrics %v", err, r.env.Metrics.Read())
	}
}

func TestAgentDelivers999AndDeadLettersOneForAProgram(t *testing.T) {
	t.Parallel()
	expectAgentToSpare999(t, programPath, `args = ["flush"]`+"\nstateful = false", programMisbehaviours, func(bad string) (in, out []string) {
		in = numbered("ok", 1000)
		in[617] = bad
		return in, slices.Delete(numbered("child", 1000), 617, 618)
	})
}
