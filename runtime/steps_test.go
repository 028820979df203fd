package runtime

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	w "github.com/sluice-stream/sluice/runtime/internal/wasmtest"
)

// The imports of a keeper, by index.
const (
	stateNext = iota
	stateGet
	readField
)

// keeper returns a rig for a module that asks the host to keep its state, and whose sluice_process is code.
func keeper(t *testing.T, code string) rig {
	m := tiny(
		w.Func{Name: "sluice_init", Params: 2, Code: w.Const(12) + w.Const(2) + w.Store},
		w.Func{Name: "sluice_process", Params: 2, Code: code},
	)
	m.Imports = []w.Import{
		stateNext: {Module: "sluice", Name: "state_next", Results: 1},
		stateGet:  {Module: "sluice", Name: "state_get", Params: 4, Results: 1},
		readField: {Module: "sluice", Name: "field", Params: 4, Results: 1},
	}
	r := newRig(t)
	r.Module = tempFile(t, m.Bytes())
	r.StateLimit = 1 << 20
	r.MaxAhead = time.Minute
	return r
}

func TestAGuestThatBreaksTheProtocolOfStepsFailsItsEvent(t *testing.T) {
	next := w.Call(stateNext) + w.Drop
	read := func(function int, ptr int32) string {
		return w.Const(ptr) + w.Const(1) + w.Const(100) + w.Const(8) + w.Call(function) + w.Drop
	}
	for _, c := range []struct{ code, want string }{
		{w.Const(0) + w.Drop, "before state_next said so"},
		{next, "before state_next said so"},
		{read(stateGet, 100), "only while the filter handles an event"},
		{read(readField, 100), "only while the filter handles an event"},
		{next + read(stateGet, -8), "outside the filter's memory"},
		{next + w.Const(8) + w.Const(5) + w.Store + next, "cut short"},
		// The host's reason comes first, since the trap may follow from it.
		{next + read(readField, 12) + w.Unreachable, "not valid JSON"},
	} {
		failures := keeper(t, c.code).open().apply(batchOf("x", "y")).Failures
		if len(failures) != 2 || !strings.Contains(failures[1].Reason, c.want) {
			t.Errorf("got %v, want %q", failures, c.want)
		}
	}
}

func TestATrapAfterTheLastStepCostsNoEvent(t *testing.T) {
	r := keeper(t, strings.Repeat(w.Call(stateNext)+w.Drop, 2)+w.Unreachable).open()
	expect(t, r.run("a", "b", "c"), "a", "b", "c")
}

func TestABrokenKeeperIsHeldButBadInputIsNot(t *testing.T) {
	_, err := keeper(t, w.Unreachable).open().broken("x").try(batchOf(numbered("x", 25)...))
	expectHold(t, err)

	// This one divides by the length of its first event's body, and then finishes that event.
	const (
		loadBodyLength = "\x28\x00\x04"
		divide         = "\x6e"
	)
	next := w.Call(stateNext) + w.Drop
	r := keeper(t, next+w.Const(1)+w.Param(0)+loadBodyLength+divide+w.Drop+next+next).open()
	expect(t, r.run("good"), "good")
	if failures := r.apply(batchOf(make([]string, 45)...)).Failures; len(failures) != 45 {
		t.Errorf("%d events failed", len(failures))
	}
}

func TestKeysOfStateAreRefusedWithoutState(t *testing.T) {
	r := newRig(t)
	r.Module = tempFile(t, tiny().Bytes())
	r.EventTime = "body.time"
	expectMistake(r, "event_time", "asks the host to keep its state")
}

func TestTheEditorsMemoryIsBounded(t *testing.T) {
	var ops []string
	for i := range 60 {
		ops = append(ops, "op 10,"+strings.Repeat("a", i+1)+"[99999],1")
	}
	b := batchOf("op 3,,{};"+strings.Join(ops, ";"), "op 3,,{};op 10,a[1],1")
	failures := newRig(t).open().apply(b).Failures
	expect(t, describe(b), `{"a":[null,1]}`)
	if len(failures) != 1 || !strings.Contains(failures[0].Reason, "MiB to edit the fields of one event") {
		t.Errorf("got %v", failures)
	}
}

func TestATickEditsTheFieldsOfWhatItEmits(t *testing.T) {
	const setField = "\x00\x00\x00\x00" + "\x0b\x01" + "\x01\x00" + "\x01\x00\x00\x00" + "kv"
	for body, want := range map[string][]string{"{}": {`{"k":"v"}`}, "no": nil} {
		reply := "\x00\x00\x00\x00" + "\x08\x00" + "\x00\x00" + "\x02\x00\x00\x00" + body + setField
		m := tiny(
			w.Func{Name: "sluice_init", Params: 2, Code: w.Const(16) + w.Const(1000) + w.Store},
			w.Func{Name: "sluice_tick", Params: 1, Code: w.Const(4) + w.Const(32) + w.Store + w.Const(8) + w.Const(int32(len(reply))) + w.Store},
		)
		m.Data = strings.Repeat("\x00", 32) + reply
		r := newRig(t)
		r.Module = tempFile(t, m.Bytes())
		b := pipeline.NewBatch()
		err := r.open().Tick(t.Context(), b, false)
		switch {
		case want != nil && err == nil:
			expect(t, describe(b), want...)
		case want != nil, err == nil, !strings.Contains(err.Error(), "not valid JSON"), r.metric("wasm_resets") != 1:
			t.Errorf("%s: got %v, with metrics %v", body, err, r.env.Metrics.Read())
		}
	}
}
