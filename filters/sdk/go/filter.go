// Package sluice lets you write a Sluice filter as one function that is called for each event:
//
//	func init() {
//		sluice.Register(sluice.Filter{Process: func(e *sluice.Event) error {
//			if bytes.Contains(e.Body(), []byte("DEBUG")) {
//				e.Drop()
//			}
//			return nil
//		}})
//	}
//
//	func main() {}
//
// Build it with:
//
//	GOOS=wasip1 GOARCH=wasm go build -trimpath -buildmode=c-shared -o filter.wasm
//
// For the clock, time zones and randomness, use time, math/rand/v2 and crypto/rand as usual. To test a filter with
// go test, use the package sluicetest.
package sluice

import (
	"errors"
	"math"
	"strconv"
	"time"
)

// Filter is what a module does. Its variables start afresh after a trap, a reload and a restart.
type Filter struct {
	// Setup, which is optional, runs once per instance. An error refuses the config.
	Setup func(*Setup) error
	// Process handles one event. An error or a panic fails the event as it arrived, and voids its edits, its writes to
	// the [State] and its emitted events.
	Process func(*Event) error
	// Tick runs at the interval given to [Setup.TickEvery].
	Tick func(*Tick)
	// Timer handles each timer that is due; see [Setup.UseTimers]. An error or a panic fails the timer,
	// and voids its writes and emitted events.
	Timer func(*Timer) error
}

// Register makes f the module's filter. Call it from init: a filter's main never runs.
func Register(f Filter) { instance.filter = f }

// Setup holds the config's params, and the choices that a filter makes once.
type Setup struct {
	reply  *reply
	params map[string]string
}

// Param returns a param, or fallback if the config lacks it. One that is not a string in the config is its JSON text.
func (s *Setup) Param(name, fallback string) string {
	if value, ok := s.params[name]; ok {
		return value
	}
	return fallback
}

// LookupParam returns a param, and whether the config has it.
func (s *Setup) LookupParam(name string) (string, bool) {
	value, ok := s.params[name]
	return value, ok
}

// IntParam returns a param that is a whole number, or fallback if the config lacks it. The error names the param.
func (s *Setup) IntParam(name string, fallback int64) (int64, error) {
	value, ok := s.params[name]
	if !ok {
		return fallback, nil
	}
	number, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return 0, errors.New("param " + name + ": not a whole number that fits in 64 bits")
	}
	return number, nil
}

// KeepState asks the host to keep a [State] for the filter. One instance then sees every event in order.
func (s *Setup) KeepState() { s.reply.flags |= flagState }

// UseTimers is like KeepState, and also lets the filter set timers.
func (s *Setup) UseTimers() { s.reply.flags |= flagState | flagTimers }

// SingleInstance asks for one instance that sees every event in order. Otherwise several share the events, each with
// its own variables.
func (s *Setup) SingleInstance() { s.reply.flags |= flagSingleInstance }

// TickEvery asks for ticks, from 1 ms to 49 days apart. This implies a single instance. A filter with a [State]
// cannot tick: it sets a clock timer instead.
func (s *Setup) TickEvery(interval time.Duration) {
	s.reply.tickMillis = uint32(min(max(interval.Milliseconds(), 1), math.MaxUint32))
}

// Count adds to a named counter.
func (s *Setup) Count(counter string, amount uint64) { s.reply.count(counter, amount) }

// Tick is a chance to emit events when none has arrived, such as the totals of a window.
type Tick struct {
	reply *reply
	last  bool
}

// Last reports whether the instance is about to be stopped or replaced, and so should emit all that it holds.
func (t *Tick) Last() bool { return t.last }

// Emit adds an event with no headers.
func (t *Tick) Emit(body []byte) Emitted { return t.reply.emit(body) }

// EmitWith is like Emit, with the body that fill appends to its argument. See [Event.WriteBody].
func (t *Tick) EmitWith(fill func(body []byte) []byte) Emitted {
	return t.reply.emit(t.reply.draft(fill))
}

// Count adds to a named counter.
func (t *Tick) Count(counter string, amount uint64) { t.reply.count(counter, amount) }
