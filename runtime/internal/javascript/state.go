package javascript

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// maxSafeInteger is JavaScript's Number.MAX_SAFE_INTEGER.
const maxSafeInteger = 1<<53 - 1

var (
	errNoStep  = errors.New("state can be used only while an event or a timer is handled")
	errNoState = errors.New(`the script has not asked for state; add: import { state } from "sluice"`)
	errNoTimer = errors.New("a timer needs a function to call; export one named onTimer")
)

func (g *guest) withState(native func(step.State, quickjs.Args) (quickjs.Value, error)) quickjs.Native {
	return func(args quickjs.Args) (quickjs.Value, error) {
		if g.steps.Kind() == step.Done {
			return quickjs.Undefined, errNoStep
		}
		if !g.traits.KeepsState {
			return quickjs.Undefined, errNoState
		}
		state, err := g.steps.State()
		if err := cmp.Or(err, g.steps.Err()); err != nil {
			return quickjs.Undefined, err
		}
		return native(state, args)
	}
}

func (g *guest) stateNatives() natives {
	return natives{
		"stateGet": g.withState(g.stateGet), "statePut": g.withState(g.statePut), "stateAdd": g.withState(g.stateAdd),
		"stateDelete": g.withState(g.stateDelete), "stateScan": g.withState(g.stateScan),
		"setTimer": g.withState(g.setTimer), "cancelTimer": g.withState(g.cancelTimer), "timerKey": g.withState(g.timerKey),
		"stepTime": g.withState(stepTime), "watermark": g.withState(watermark),
	}
}

func (g *guest) stateGet(state step.State, args quickjs.Args) (quickjs.Value, error) {
	value, found := state.Get(g.vm.Bytes(args[0]))
	if !found {
		return quickjs.Undefined, nil
	}
	return g.vm.NewString(value), nil
}

func (g *guest) statePut(state step.State, args quickjs.Args) (quickjs.Value, error) {
	return quickjs.Undefined, state.Put(g.vm.Bytes(args[0]), g.vm.Bytes(args[1]), args[2].Int())
}

// stateAdd takes and gives an integer that is not safe as its decimal text.
func (g *guest) stateAdd(state step.State, args quickjs.Args) (quickjs.Value, error) {
	n, err := g.integer(args[1])
	if err != nil {
		return quickjs.Undefined, err
	}
	sum, err := state.Add(g.vm.Bytes(args[0]), n, args[2].Int())
	if sum > maxSafeInteger || sum < -maxSafeInteger {
		return g.vm.NewString(strconv.AppendInt(nil, sum, 10)), err
	}
	return quickjs.Int(sum), err
}

func (g *guest) integer(v quickjs.Value) (int64, error) {
	if !v.IsString() {
		return v.Int(), nil
	}
	n, err := strconv.ParseInt(string(g.vm.Bytes(v)), 10, 64)
	if err != nil {
		return 0, errors.New("the amount does not fit in 64 bits")
	}
	return n, nil
}

func (g *guest) stateDelete(state step.State, args quickjs.Args) (quickjs.Value, error) {
	state.Delete(g.vm.Bytes(args[0]))
	return quickjs.Undefined, nil
}

// stateScan returns the key and the value of the entry after the key that it is given, or of the first.
func (g *guest) stateScan(state step.State, args quickjs.Args) (quickjs.Value, error) {
	var after []byte
	if args[1] != quickjs.Undefined {
		after = g.vm.Bytes(args[1])
	}
	key, value, found := state.Scan(g.vm.Bytes(args[0]), after)
	if !found {
		return quickjs.Undefined, nil
	}
	return g.vm.NewArray(g.vm.NewString(key), g.vm.NewString(value)), nil
}

func (g *guest) setTimer(state step.State, args quickjs.Args) (quickjs.Value, error) {
	if !g.traits.HasTimers {
		return quickjs.Undefined, errNoTimer
	}
	return quickjs.Undefined, state.SetTimer(g.vm.Bytes(args[0]), args[1].Int(), args[2] == quickjs.True)
}

func (g *guest) cancelTimer(state step.State, args quickjs.Args) (quickjs.Value, error) {
	state.CancelTimer(g.vm.Bytes(args[0]), args[1] == quickjs.True)
	return quickjs.Undefined, nil
}

func (g *guest) timerKey(step.State, quickjs.Args) (quickjs.Value, error) {
	return g.vm.NewString(g.steps.TimerKey()), nil
}

func stepTime(state step.State, _ quickjs.Args) (quickjs.Value, error) {
	return quickjs.Int(state.Time()), nil
}

func watermark(state step.State, _ quickjs.Args) (quickjs.Value, error) {
	return quickjs.Int(state.Watermark()), nil
}
