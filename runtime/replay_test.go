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

func (r rig) replay(ctx context.Context, bodies ...string) (agenttest.Result, error) {
	return agenttest.Apply(agenttest.WithReplay(ctx), r.filter, batchOf(bodies...))
}

func TestAReplayFailsEachEventThatTrapsAndHoldsNothing(t *testing.T) {
	t.Parallel()
	for bad, r := range map[string]rig{"abort": newRig(t), "silent": newProgramRig(t, "flush")} {
		r.Timeout = shortTimeout
		letters := slices.Concat(numbered(bad, maxTraps+5), []string{"spin", "ok 1"})
		result, err := r.open().replay(t.Context(), letters...)
		if err != nil || len(result.Failures) != len(letters)-1 {
			t.Fatalf("%d letters failed, with %v", len(result.Failures), err)
		}
		expect(t, r.run(bad, "ok 2"), "child 2")
	}
}

func TestAReplayNeitherStartsNorAvertsAHold(t *testing.T) {
	r := newRig(t).open().broken("abort")
	r.run(numbered("abort", maxTraps-1)...)
	if _, err := r.replay(t.Context(), "abort", "abort", "ok"); err != nil {
		t.Fatal(err)
	}
	_, hold := r.try(batchOf("abort"))
	if hold == nil || !strings.Contains(hold.Error(), "20 events in a row") {
		t.Fatalf("got %v, want a hold", hold)
	}

	resets := r.metric("wasm_resets")
	if _, err := r.replay(t.Context(), "abort"); !errors.Is(err, hold) || r.metric("wasm_resets") != resets {
		t.Errorf("a replay into a held filter gave %v", err)
	}
}

func TestAReplayStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := newRig(t)
	r.env.Log = slog.New(slog.NewTextHandler(canceller(cancel), nil))
	_, err := r.open().replay(ctx, "log;spin", "spin")
	if !errors.Is(err, context.Canceled) || r.metric("wasm_failed_events")+r.metric("wasm_timeouts") != 0 {
		t.Errorf("got %v, and metrics %v", err, r.env.Metrics.Read())
	}
	expect(t, r.run("ok 1"), "child 1")
}
