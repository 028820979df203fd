package reactor

import (
	"errors"

	"github.com/tetratelabs/wazero/api"

	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

const (
	i32 = api.ValueTypeI32
	i64 = api.ValueTypeI64

	// none is the i32 -1, which an import that reads returns if there is no value.
	none = 1<<32 - 1
)

type types = []api.ValueType

// Imports are those for fields and state. A module must be loaded with them.
var Imports = []sandbox.Import{
	serve("field", types{i32, i32, i32, i32}, types{i32}, (*Guest).importField),
	serve("body", types{i32, i32}, types{i32}, (*Guest).importBody),
	serve("is_json", nil, types{i32}, (*Guest).importIsJSON),
	serve("state_next", nil, types{i32}, (*Guest).importNext),
	serveState("state_get", types{i32, i32, i32, i32}, types{i32}, (*Guest).importGet),
	serveState("state_put", types{i32, i32, i32, i32, i64}, nil, (*Guest).importPut),
	serveState("state_add", types{i32, i32, i64, i64}, types{i64}, (*Guest).importAdd),
	serveState("state_delete", types{i32, i32}, nil, (*Guest).importDelete),
	serveState("state_scan", types{i32, i32, i32, i32, i32, i32}, types{i32}, (*Guest).importScan),
	serveState("state_time", nil, types{i64}, (*Guest).importTime),
	serveState("state_watermark", nil, types{i64}, (*Guest).importWatermark),
	serveState("timer_set", types{i32, i32, i64, i32}, nil, (*Guest).importSetTimer),
	serveState("timer_cancel", types{i32, i32, i32}, nil, (*Guest).importCancelTimer),
	serveState("timer_key", types{i32, i32}, types{i32}, (*Guest).importTimerKey),
}

var errNoStep = errors.New("fields and state can be used only while the filter handles an event or a timer")

func serve(name string, params, results types, run func(g *Guest, stack []uint64)) sandbox.Import {
	return sandbox.Import{Name: name, Params: params, Results: results, Run: func(in *sandbox.Instance, stack []uint64) {
		g, speaksABI := in.Driver.(*Guest)
		if !speaksABI || g.call.steps == nil {
			panic(errNoStep)
		}
		run(g, stack)
	}}
}

// serveState is like serve. An error from run fails the step.
func serveState(name string, params, results types, run func(g *Guest, state step.State, stack []uint64) error) sandbox.Import {
	return serve(name, params, results, func(g *Guest, stack []uint64) {
		if g.call.paused {
			panic(errNoStep)
		}
		state, err := g.call.steps.State()
		if err == nil {
			err = run(g, state, stack)
		}
		if err == nil {
			return
		}
		g.catchUp().Fail(err.Error())
		if len(results) > 0 {
			stack[0] = refusals[results[0]]
		}
	})
}

// refusals holds what an import returns when it has failed the step, by the type of its result.
var refusals = map[api.ValueType]uint64{i32: none, i64: 0}

// catchUp applies the reply so far, so that the current step is the one that the guest is working on.
func (g *Guest) catchUp() *step.Steps {
	c := &g.call
	if c.paused {
		panic(errNoStep)
	}
	if c.stepwise {
		trapOn(g.applyAll(&c.reader))
		return c.steps
	}
	cursor := abi.ReadControl(g.control()).Cursor
	if cursor >= uint32(c.count) {
		panic(errors.New("its cursor is at an event that does not exist"))
	}
	reply, err := g.reply()
	trapOn(err)
	trapOn(c.reader.ApplyThrough(reply, int(cursor)))
	return c.steps
}

// give copies a value to the room that the start of stack names, if it fits, and returns its size. Nil is no value.
func (g *Guest) give(value []byte, stack []uint64) uint64 {
	if value == nil {
		return none
	}
	if room := g.instance.Argument(stack); len(value) <= len(room) {
		copy(room, value)
	}
	return uint64(len(value))
}

func trapOn(err error) {
	if err != nil {
		panic(err)
	}
}
