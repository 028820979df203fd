// Package step hands a guest its work one step at a time, and does for it what is the same in every kind of guest: the
// timeout and max_output of a step, on_error, counters, fields by path and host-kept state.
//
// A step is an event, a timer or a tick. It either finishes or is void: a step that is under way when its guest traps
// leaves nothing behind, so it can be tried again.
package step

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// A Kind says what a step is about.
type Kind uint8

// The kinds of step.
const (
	// Done means that there is no step, and that the guest must return.
	Done Kind = iota
	Event
	// Timer is a timer that goes by event time.
	Timer
	ClockTimer
	Tick
)

// A Guest is an instance that can work through steps.
type Guest interface {
	// RunSteps handles each step that [Steps.Next] gives it, until that returns [Done]. An error voids the step that is
	// under way, and the instance is then replaced. ctx ends when a step outlasts the timeout.
	RunSteps(ctx context.Context, s *Steps) error
}

// GuestFunc makes a function a [Guest].
type GuestFunc func(ctx context.Context, s *Steps) error

// RunSteps calls f.
func (f GuestFunc) RunSteps(ctx context.Context, s *Steps) error { return f(ctx, s) }

// Traits are what a filter declares about itself when it starts.
type Traits struct {
	// SingleInstance says that it keeps state in its own memory.
	SingleInstance bool
	TickInterval   time.Duration
	// KeepsState says that the host keeps state for it. HasTimers implies it.
	KeepsState, HasTimers bool
}

// A Host takes what a step produces besides edits.
type Host interface {
	// Fail handles an event that the guest gave up on. The event may have been edited.
	Fail(e pipeline.Event, reason string)
	// Count adds to a counter. It must not keep name.
	Count(name []byte, n uint64)
}

// Config holds the limits of a step.
type Config struct {
	// Timeout is 0 if the guest bounds its own calls.
	Timeout   time.Duration
	MaxOutput int64
	Host      Host
}
