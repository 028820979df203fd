package runtime

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

func newVolatileRig(t *testing.T) rig {
	r := newRig(t)
	r.Stateful = new(true)
	return r
}

func TestSlownessCostsNoState(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ cursor, before string }{
		"a filter that turns slow suddenly": {"true", "fast"},
		"a filter that shows no progress":   {"stuck", "sleep 20ms"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newVolatileRig(t)
			r.Timeout = shortTimeout
			r.Params = map[string]any{"cursor": c.cursor}
			r.open().run(c.before)
			out := r.run(append(slices.Repeat([]string{"sleep 20ms"}, 40), "tally")...)
			if out[40] != "42" || r.metric("wasm_resets") != 0 {
				t.Errorf("the filter counted %s events; metrics %v", out[40], r.env.Metrics.Read())
			}
		})
	}
}

func TestTooMuchOutputCostsOnlyItsEvent(t *testing.T) {
	r := newVolatileRig(t).open()
	b := batchOf("tally", "pad 2000000", "pad 2000000;ok", "tally", "pad 2000000")
	failures := r.apply(b).Failures
	expect(t, describe(b), "1", "4")
	expect(t, r.run("tally"), "6")
	if len(failures) != 3 || !strings.Contains(failures[2].Reason, "raise max_output") {
		t.Errorf("got %v", failures)
	}
}

func TestOnlyAnInstanceThatHasStateLosesIt(t *testing.T) {
	for name, c := range map[string]struct {
		rig
		bad    string
		losses int64
	}{
		"declared state":          {newVolatileRig(t), "abort", 1},
		"no state":                {newRig(t), "abort", 0},
		"a program":               {newProgramRig(t, "flush"), "exit", 1},
		"a program that restarts": {newProgramRig(t, "buffer"), "exit", 0},
	} {
		c.open().run(c.bad, "ok", c.bad, c.bad, c.bad)
		if losses := c.metric("state_losses"); losses != c.losses {
			t.Errorf("%s: %d losses, want %d", name, losses, c.losses)
		}
	}
}

func TestWhatAProgramWritesAtTheEndOfItsInputBecomesEvents(t *testing.T) {
	for format, c := range map[string]struct {
		lines  []string
		want   []string
		failed int
	}{
		"text": {[]string{"a", "", "b\r"}, []string{"a", "b"}, 0},
		"json": {
			[]string{`{"body":"a","headers":{"h":"v"}}`, `[{"body":"b"},{"body":"c"}]`, `{"error":"no"}`, "{"},
			[]string{"a h=v", "b", "c"}, 2,
		},
	} {
		r := newProgramRig(t, append([]string{"summarise"}, c.lines...)...)
		r.Format = format
		r.open().run(hide(""))
		b := pipeline.NewBatch()
		for _, last := range []bool{false, true} {
			if err := r.Tick(t.Context(), b, last); err != nil || !last && b.Len() > 0 {
				t.Fatalf("%s: %d events, with %v", format, b.Len(), err)
			}
		}
		if failures := b.Failures(); len(failures) != c.failed {
			t.Errorf("%s: failed %v", format, failures)
		}
		expect(t, describe(b), c.want...)
	}
}
