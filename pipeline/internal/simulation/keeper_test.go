package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// rowDelay is how long after an event its row is due.
const rowDelay = 700 * time.Millisecond

// keeper is an interceptor whose state the agent keeps. It drops the events that it has seen before, and for each of the
// others a timer emits one row. So state that is ahead of the source's position loses an event, and state that is behind
// loses a row or repeats one. It is never slow: the fake clock stands still while others wait for the lock of its state.
type keeper struct {
	fake
	state.Settings
}

func (k *keeper) KeptState() (*state.Settings, bool) { return &k.Settings, true }

func rowName(event, keeper string) string { return event + "+row+" + keeper }

func (k *keeper) Intercept(ctx context.Context, _ *pipeline.Batch) (err error) {
	defer k.begin(true)()
	fault := k.fault()
	k.record(func() { err = k.takeSteps(state.From(ctx), fault, pipeline.IsReplay(ctx)) })
	if err != nil {
		return err
	}
	return fault.strike() // which must void all that the steps wrote
}

// takeSteps works through a call's events and timers. The caller holds mu.
func (k *keeper) takeSteps(run *state.Run, fault fault, replayed bool) error {
	for {
		step, err := run.Next()
		switch step {
		case state.Done:
			return err
		case state.TimerStep:
			k.emitRow(run)
		case state.EventStep:
			if err := k.remember(run, fault, replayed); err != nil {
				return err
			}
		}
	}
}

func (k *keeper) remember(run *state.Run, fault fault, replayed bool) error {
	e := run.Event()
	record := k.recordOf(e)
	record.lastConfig = len(k.configs) - 1
	if record.stream == "" {
		return nil
	}
	key := []byte(record.name)
	if _, seen := run.Get(key); seen {
		if !replayed {
			k.dropRepeat(e, record)
		}
		return nil
	}
	if err := run.Put(key, nil, 0); err != nil {
		return err
	}
	if fault == refusesSome && record.number%3 == 0 {
		record.deadLettered = true
		e.Fail("an injected fault")
	}
	return run.SetTimer(key, run.Time()+rowDelay.Milliseconds(), record.number%2 == 0)
}

// dropRepeat does not mark the event as filtered: it must have gone on when it first came.
func (k *keeper) dropRepeat(e pipeline.Event, record *event) {
	if k.firstSourceOf(record.feed()).kind == "bookmarked" && !record.deadLettered {
		k.violation("%s was read again, though the state of %s has it", record.name, k.env.Name)
	}
	e.Drop()
}

func (k *keeper) emitRow(run *state.Run) {
	cause := k.event(string(run.Timer().Key))
	row := k.event(rowName(cause.name, k.env.Name))
	row.firstConfig = cause.firstConfig
	row.lastConfig = len(k.configs) - 1
	row.deadLettered = row.deadLettered || cause.deadLettered
	run.Emit([]byte(row.name))
}

// promiseRows is for the end, when all windows are closed. Each safe event must then have a row from each keeper that has
// been there ever since.
func (w *world) promiseRows() {
	var rows []string
	for _, e := range w.events {
		if e.stream == "" || e.promise != safe || e.filtered || e.deadLettered {
			continue
		}
		for _, name := range w.keepersSince(e.firstConfig, e.feed()) {
			rows = append(rows, rowName(e.name, name))
		}
	}
	for _, name := range rows {
		w.event(name).promise = safe
	}
}

// keepersSince returns the keepers that a feed has had in every config from one on.
func (w *world) keepersSince(config int, feed string) (names []string) {
	first, _ := w.configs[config].sourceOf(feed)
	for _, i := range first.interceptors {
		lacksIt := func(t topology) bool {
			s, _ := t.sourceOf(feed)
			return !slices.ContainsFunc(s.interceptors, func(other interceptorConfig) bool {
				return other.name == i.name && other.isKeeper()
			})
		}
		if !slices.ContainsFunc(w.configs[config:], lacksIt) {
			names = append(names, i.name)
		}
	}
	return names
}
