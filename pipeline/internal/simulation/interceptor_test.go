package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// passedHeader lists the interceptors that an event has passed.
const passedHeader = "passed"

// voidHeader marks an event that no sink may see in this form, because it was dropped or its edits were undone.
const voidHeader = "void"

// interceptor signs each event, and drops, splits and fails some.
type interceptor struct {
	fake
	DropEvery  int           `toml:"drop_every"`
	EmitEvery  int           `toml:"emit_every"`
	TickEvery  time.Duration `toml:"tick"`
	CannotOpen bool          `toml:"cannot_open"`

	openedUnder int  // the index of the config that was in force
	busy        bool // it has seen events since its last tick
}

func (i *interceptor) Open(ctx context.Context, env pipeline.Env) error {
	if i.CannotOpen {
		return errInjected
	}
	i.record(func() { i.openedUnder = i.inForce })
	return i.fake.Open(ctx, env)
}

func (i *interceptor) TickInterval() time.Duration { return i.TickEvery }

func (i *interceptor) Intercept(ctx context.Context, b *pipeline.Batch) error {
	defer i.begin(i.TickEvery > 0)()
	fault := i.fault()
	switch fault {
	case fails, panics:
		for e := range b.All() {
			e.SetHeader(voidHeader, []byte("edited before an error"))
			e.Emit([]byte("emitted before an error"))
		}
		return fault.strike()
	case isSlow: // Larger batches take longer, so that the workers finish out of order.
		if err := sleep(ctx, time.Duration(b.Len())*100*time.Millisecond); err != nil {
			return err
		}
	default:
	}
	i.record(func() {
		i.busy = true
		for e := range b.All() {
			i.handle(e, fault, pipeline.IsReplay(ctx))
		}
	})
	return nil
}

// handle works on one event. The caller holds mu.
func (i *interceptor) handle(e pipeline.Event, fault fault, replayed bool) {
	record := i.recordOf(e)
	record.lastConfig = len(i.configs) - 1 // A batch that was held goes to a reload's new filters, and to its selector.
	e.SetHeader(passedHeader, fmt.Appendf(nil, "%s %s", e.Header(passedHeader), i.env.Name))
	chosenBy := func(every int) bool { return every > 0 && record.number%every == 0 }
	switch {
	case fault == refusesSome && chosenBy(3):
		record.deadLettered = true
		e.SetHeader(voidHeader, []byte("edited before a failure"))
		e.Fail("an injected fault")
	case record.stream == "":
	case chosenBy(i.DropEvery):
		record.filtered = true
		e.SetHeader(voidHeader, []byte("dropped"))
		e.Drop()
	case chosenBy(i.EmitEvery):
		child := i.event(record.name + "+" + i.env.Name)
		if replayed { // A replay may end halfway. Its letter then stays, and a later replay emits the child again.
			child.deadLettered = true
		} else {
			child.parent = record
		}
		e.Emit([]byte(child.name))
	}
}

// Tick emits one event for those that have come since the last, as a window would.
func (i *interceptor) Tick(_ context.Context, b *pipeline.Batch, _ bool) error {
	defer i.begin(true)()
	if err := i.fault().strike(); err != nil {
		b.Add([]byte("made by a tick that failed"))
		return err
	}
	i.record(func() {
		if !i.busy {
			return
		}
		i.busy = false
		e := i.event(fmt.Sprint(i.env.Name, "/tick", len(i.events)))
		e.firstConfig = i.openedUnder
		e.promise = accepted
		b.Add([]byte(e.name))
	})
	return nil
}
