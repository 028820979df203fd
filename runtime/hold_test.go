package runtime

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	w "github.com/sluice-stream/sluice/runtime/internal/wasmtest"
)

// hopelessTraps is how many traps hold a module that has never handled an event.
const hopelessTraps = 1000

// alwaysTraps returns a module that traps on every event.
func alwaysTraps(t testing.TB) pipeline.Path {
	return tempFile(t, tiny(w.Func{Name: "sluice_process", Params: 2, Code: w.Const(-8) + w.Const(0) + w.Store}).Bytes())
}

// broken makes r the successor of a filter that has handled a body on which r traps.
func (r rig) broken(body string) rig {
	r.t.Helper()
	old := newRig(r.t)
	old.Module = tempFile(r.t, tiny().Bytes())
	old.open().run(body)
	r.Succeed(old.filter)
	return r
}

func expectHold(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "its source is held back") {
		t.Fatalf("got %v, want a hold", err)
	}
}

func TestARunOfBadInputHoldsNothing(t *testing.T) {
	t.Parallel()
	for name, start := range map[string][]string{"after good events": {"count seen"}, "at the start": nil} {
		r := newRig(t).open()
		r.run(start...)
		if failures := r.apply(batchOf(numbered("abort", 2*maxTraps+1)...)).Failures; len(failures) != 2*maxTraps+1 {
			t.Errorf("%s: %d events failed", name, len(failures))
		}
		if health := r.env.Health.Err(); (health == nil) != (start != nil) {
			t.Errorf("%s: health is %v", name, health)
		}
		expect(t, r.run("ok 1"), "child 1")
		if health := r.env.Health.Err(); health != nil || r.metric("wasm_failed_events") != 2*maxTraps+1 {
			t.Errorf("%s: health is %v, with metrics %v", name, health, r.env.Metrics.Read())
		}
	}
}

func TestBrokenModuleIsHeldUntilReleased(t *testing.T) {
	r := newRig(t).open().broken("abort")
	bodies := numbered("abort", 25)
	held := batchOf(bodies...)
	for _, b := range []*pipeline.Batch{held, held, batchOf("fine")} {
		_, err := r.try(b)
		expectHold(t, err)
	}
	expect(t, describe(held), bodies...)

	r.Traits().Release()
	if failures := r.apply(held).Failures; len(failures) != 25 {
		t.Errorf("%d events of the released batch failed", len(failures))
	}
	_, err := r.try(batchOf(bodies...))
	expectHold(t, err)
}

func TestAHoldEndsWhenTheModuleWorksAgain(t *testing.T) {
	r := newRig(t)
	table := tempFile(t, []byte("data"))
	r.Files = map[string]pipeline.Path{"t": table}
	expect(t, r.open().run("lookup t"), "4 data")

	if err := os.Rename(string(table), string(table)+".away"); err != nil {
		t.Fatal(err)
	}
	b := batchOf(slices.Repeat([]string{"lookup t"}, 30)...)
	_, err := r.try(b)
	expectHold(t, err)

	if err := os.Rename(string(table)+".away", string(table)); err != nil {
		t.Fatal(err)
	}
	r.apply(b)
	expect(t, describe(b), slices.Repeat([]string{"4 data"}, 30)...)
}

func TestAModuleThatHasNeverWorkedIsHeldOnlyIfItsEventsWouldBeDeadLetters(t *testing.T) {
	for onError, kept := range map[string]int{"dead_letter": 0, "drop": 0, "pass": hopelessTraps} {
		r := newRig(t)
		r.Module = alwaysTraps(t)
		r.OnError = onError
		b := batchOf(numbered("any", hopelessTraps)...)
		_, err := r.open().try(b)
		if onError == "dead_letter" {
			expectHold(t, err)
		} else if err != nil || b.Len() != kept || r.env.Health.Err() == nil {
			t.Errorf("%s kept %d events, with %v and health %v", onError, b.Len(), err, r.env.Health.Err())
		}
	}
}
