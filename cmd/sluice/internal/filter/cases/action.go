package cases

import (
	"errors"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline/clock"
)

const (
	maxAdvance = 10 * 365 * 24 * time.Hour
	// The clock moves a second at a time, or else in this many steps.
	maxClockSteps = 1000
)

// Action is an item of a case's input that is no event. At most one of its fields is set.
type Action struct {
	Tick bool
	// Advance moves the clock on, and fires the timers that become due.
	Advance time.Duration
	// Restart stops the filters as planned, and starts them again.
	Restart bool
	// CloseWindows fires every timer.
	CloseWindows bool
}

// IsAction reports whether any field is set.
func (a Action) IsAction() bool { return a != Action{} }

func parseAction(t *table) (a Action) {
	a.Tick = get[bool](t, "tick", "true")
	a.Restart = get[bool](t, "restart", "true")
	a.CloseWindows = get[bool](t, "close_windows", "true")
	const duration = `a duration from "1ms" to "87600h", like "90s"`
	text := get[string](t, "advance", duration)
	a.Advance, _ = time.ParseDuration(text)
	if t.has("advance") && (a.Advance < time.Millisecond || a.Advance > maxAdvance) {
		t.reportKey("", "advance must be %s", duration)
	}
	return a
}

// name returns the action's key, as the subject of a sentence.
func (a Action) name() string {
	switch {
	case a.Tick:
		return "a tick"
	case a.Restart:
		return "restart"
	case a.CloseWindows:
		return "close_windows"
	}
	return "advance"
}

// field returns the action's key with its value.
func (a Action) field() string {
	switch {
	case a.Tick:
		return "tick = true"
	case a.Advance > 0:
		return fmt.Sprintf("advance = %q", a.Advance)
	}
	return a.name() + " = true"
}

// subject is what a case tests: one filter, or those of a source.
type subject interface {
	Ticks() bool
	Tick(last bool) error
	Wait(elapsed time.Duration) error
	CloseWindows() error
	Restart() error
}

var errNoTicks = errors.New("the case has a tick, but the filter has not asked for ticks; to fire timers, use advance or close_windows")

// do carries the action out. The caller has frozen the clock, if the action moves it.
func (a Action) do(s subject) error {
	switch {
	case a.Tick && !s.Ticks():
		return errNoTicks
	case a.Tick:
		return s.Tick(false)
	case a.CloseWindows:
		return s.CloseWindows()
	case a.Restart:
		if err := s.Tick(true); err != nil {
			return err
		}
		return s.Restart()
	}
	return advance(s, a.Advance)
}

// advance moves the clock in steps, so that timers fire at about their time, as they would in an agent.
func advance(s subject, by time.Duration) error {
	longest := max(time.Second, by/maxClockSteps)
	for left := by; left > 0; left -= longest {
		step := min(left, longest)
		clock.Freeze(clock.Now().Add(step))
		if err := s.Wait(step); err != nil {
			return err
		}
	}
	return nil
}
