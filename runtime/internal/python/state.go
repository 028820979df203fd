package python

import (
	"errors"

	"github.com/sluice-stream/sluice/runtime/internal/step"
)

var (
	errStateAtStart = errors.New("there is no state until the first event; use it in process or on_timer")
	errUndeclared   = errors.New(`the script did not ask for state when it started; put "from sluice import state" at its top`)
	errNoTimers     = errors.New("the script has nothing to call for a timer; write `def on_timer(timer):`")
)

// stateful makes a [handler] that uses the state that the host keeps.
func stateful(handle func(g *guest, state step.State, r *request) error) handler {
	return func(g *guest, r *request) error {
		if !g.started {
			return errStateAtStart
		}
		if !g.traits.KeepsState {
			return errUndeclared
		}
		state, err := g.steps.State()
		if err != nil {
			return err
		}
		return handle(g, state, r)
	}
}

func (g *guest) describeTimer(id int64, isClock bool) error {
	state, err := g.steps.State()
	if err != nil {
		g.abort(err)
	}
	g.answer.tuple(5)
	g.answer.string("timer")
	g.answer.integer(id)
	g.answer.text(g.steps.TimerKey())
	g.answer.integer(state.Time())
	g.answer.bool(isClock)
	return nil
}

func (g *guest) stateGet(state step.State, r *request) error {
	if value, found := state.Get(r.value()); found {
		g.answer.text(value)
	}
	return nil
}

func (*guest) statePut(state step.State, r *request) error {
	key := r.value()
	value := r.value()
	ttl := r.integer()
	if r.err != nil {
		return r.err
	}
	return state.Put(key, value, ttl)
}

func (g *guest) stateAdd(state step.State, r *request) error {
	key := r.value()
	n := r.integer()
	ttl := r.integer()
	if r.err != nil {
		return r.err
	}
	sum, err := state.Add(key, n, ttl)
	g.answer.integer(sum)
	return err
}

func (*guest) stateDelete(state step.State, r *request) error {
	key := r.value()
	if r.err == nil {
		state.Delete(key)
	}
	return nil
}

func (g *guest) stateScan(state step.State, r *request) error {
	prefix := r.value()
	var after []byte
	if !r.isNone() {
		after = r.text()
	}
	if key, value, found := state.Scan(prefix, after); found {
		g.answer.tuple(2)
		g.answer.text(key)
		g.answer.text(value)
	}
	return nil
}

func (g *guest) setTimer(state step.State, r *request) error {
	key := r.value()
	at := r.integer()
	isClock := r.bool()
	if r.err != nil {
		return r.err
	}
	if !g.traits.HasTimers {
		return errNoTimers
	}
	return state.SetTimer(key, at, isClock)
}

func (*guest) cancelTimer(state step.State, r *request) error {
	key := r.value()
	isClock := r.bool()
	if r.err == nil {
		state.CancelTimer(key, isClock)
	}
	return nil
}

func (g *guest) time(state step.State, _ *request) error {
	g.answer.integer(state.Time())
	return nil
}

func (g *guest) watermark(state step.State, _ *request) error {
	g.answer.integer(state.Watermark())
	return nil
}
