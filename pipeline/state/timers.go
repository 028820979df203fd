package state

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
	"github.com/sluice-stream/sluice/pipeline/state/internal/table"
)

// maxChain bounds the timers in a row that are already due when the one before sets them. More is an endless loop.
const maxChain = 1_000_000

// The headers of a failed timer's dead letter.
const (
	timerHeader    = "sluice.timer"
	timerKeyHeader = "sluice.timer_key"
)

// Timer is a timer that fires. It is no longer set, so setting it again, even for the same time, gives another step.
type Timer struct {
	// Key is valid until the step ends.
	Key []byte
	At  int64
	// Clock says that it goes by the clock, and not by event time.
	Clock bool
}

// A cause is what a timer's record holds.
type cause struct {
	// id is that of the event that first set the timer, or derives from the timer that did. What the timer emits takes its
	// ids from that, so they are the same after a restart.
	id pipeline.ID
	// chain counts the timers that have led to this one with no time passing.
	chain uint32
}

const causeBytes = len(pipeline.ID{}) + 4

func (c cause) append(buf []byte) []byte {
	return binary.LittleEndian.AppendUint32(append(buf, c.id[:]...), c.chain)
}

func causeIn(value []byte) (c cause) {
	if len(value) == causeBytes {
		c.id = pipeline.ID(value)
		c.chain = binary.LittleEndian.Uint32(value[len(c.id):])
	}
	return c
}

// firedTimer is the timer of the current step.
type firedTimer struct {
	Timer
	cause
	before  int // the index of the event that its output precedes
	emitted []flat.Event
}

func kindOf(clock bool) table.Kind {
	if clock {
		return table.ClockTimer
	}
	return table.EventTimer
}

// SetTimer sets a key's timer, by event time or by the clock. A key has one timer of each kind, so setting it again moves it.
func (r *Run) SetTimer(key []byte, at int64, clock bool) error {
	kind := kindOf(clock)
	at = min(max(at, unknown), table.Never-1)
	old, isSet := r.table.Get(kind, key)
	var c cause
	switch {
	case isSet && old.Time == at:
		return nil
	case isSet:
		c = causeIn(old.Value)
	case r.step == EventStep:
		c.id = r.Event().ID()
	case r.step == TimerStep:
		c.id = r.fired.derive("timer", r.store.filter)
	}
	if r.step == TimerStep && at <= r.dueUntil(kind) {
		c.chain = r.fired.chain + 1
	}
	if c.chain > maxChain {
		return fmt.Errorf("a timer has set one that is already due %d times in a row; set it for a later time", maxChain)
	}
	var value [causeBytes]byte
	return r.write(table.Record{Kind: kind, Key: key, Value: c.append(value[:0]), Time: at})
}

// CancelTimer removes a key's timer of one kind, if it is set.
func (r *Run) CancelTimer(key []byte, clock bool) {
	if r.step != Done {
		r.table.Delete(kindOf(clock), key)
	}
}

// dueUntil returns the time up to which the timers of a kind are due.
func (r *Run) dueUntil(kind table.Kind) int64 {
	due := r.clock
	if kind == table.EventTimer {
		due = max(r.Watermark(), r.earlyUntil)
	}
	if last, closing := r.store.closing[kind]; closing {
		return max(due, last)
	}
	return due
}

// dueKind returns the kind of the timer that fires next, if one is due.
func (r *Run) dueKind() (table.Kind, bool) {
	if r.table.Size().Timers == 0 {
		return 0, false
	}
	for _, kind := range []table.Kind{table.EventTimer, table.ClockTimer} {
		if r.table.FirstDue(kind) <= r.dueUntil(kind) {
			return kind, true
		}
	}
	return 0, false
}

// fireDue begins the step of the next timer that is due, if there is one.
func (r *Run) fireDue() bool {
	kind, due := r.dueKind()
	if !due {
		return false
	}
	record, _ := r.table.FirstTimer(kind)
	r.table.Delete(kind, record.Key)
	r.fire(Timer{Key: record.Key, At: record.Time, Clock: kind == table.ClockTimer}, causeIn(record.Value))
	return true
}

// fire begins a timer's step. It sees the values as they were at its time, however late it fires.
func (r *Run) fire(timer Timer, c cause) {
	r.fired = firedTimer{Timer: timer, cause: c, before: r.next, emitted: r.fired.emitted[:0]}
	now := timer.At
	if timer.Clock && !r.progress.usesClock(r.settings) {
		now = r.present()
	}
	r.beginStep(TimerStep, now, now-1)
}

// Timer returns the timer of a [TimerStep].
func (r *Run) Timer() Timer { return r.fired.Timer }

func (t *firedTimer) derive(purpose, filter string) pipeline.ID {
	return pipeline.DeriveID(purpose, filter, string(t.id[:]), string(t.Key), strconv.FormatBool(t.Clock))
}

// Emit adds an event in a [TimerStep]. It has no headers, and an id that is the same if the timer fires again after a crash.
func (r *Run) Emit(body []byte) pipeline.Event {
	id := r.fired.derive("event", r.store.filter).At(int64(len(r.fired.emitted)))
	e := (*flat.Batch)(r.call.Batch).Insert(r.fired.before, flat.ID(id), body)
	r.fired.emitted = append(r.fired.emitted, e)
	return pipeline.Event(e)
}

// checkEmitted fails the timer if an event that it emitted has failed.
func (r *Run) checkEmitted() {
	for _, e := range r.fired.emitted {
		if reason, failed := e.Failure(); failed {
			r.FailTimer(reason)
			break
		}
	}
	r.fired.emitted = r.fired.emitted[:0]
}

// FailTimer undoes a [TimerStep], and makes a dead letter of the timer. Replaying that fires the timer again.
// The letter's body is the value of the timer's key.
func (r *Run) FailTimer(reason string) {
	r.Undo()
	t := &r.fired
	value, _ := r.Get(t.Key)
	id := t.derive("letter", r.store.filter)
	letter := pipeline.Event((*flat.Batch)(r.call.Batch).Insert(t.before, flat.ID(id), value))
	letter.SetHeader(timerHeader, fmt.Appendf(nil, "%s %d %s", timerNames[kindOf(t.Clock)], t.At, t.id))
	letter.SetHeader(timerKeyHeader, t.Key)
	letter.Fail("a timer failed: " + reason)
}

var timerNames = map[table.Kind]string{table.EventTimer: "event", table.ClockTimer: "clock"}

// IsFailedTimer reports whether an event is the dead letter of a timer.
func IsFailedTimer(e pipeline.Event) bool { return e.Header(timerHeader) != nil }

// fireAgain begins the step of the timer that a replayed dead letter stands for, if it stands for one.
func (r *Run) fireAgain(e pipeline.Event) bool {
	fields := strings.Fields(string(e.Header(timerHeader)))
	if len(fields) != 3 {
		return false
	}
	at, timeErr := strconv.ParseInt(fields[1], 10, 64)
	id, idErr := pipeline.ParseID([]byte(fields[2]))
	if timeErr != nil || idErr != nil {
		return false
	}
	e.Drop()
	r.fire(Timer{Key: e.Header(timerKeyHeader), At: at, Clock: fields[0] == timerNames[table.ClockTimer]}, cause{id: id})
	return true
}
