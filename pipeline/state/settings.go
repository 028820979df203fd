// Package state keeps a filter's keys, values and timers outside the filter, so that they survive traps, reloads and
// restarts. docs/state.md describes what users see.
//
// A filter that is a [Keeper] works through a [Run]. What it writes becomes a [Change], which travels with its batch, and
// is stored with the source's position after that batch. So the state is always what the events before that position made it.
//
// All times are Unix milliseconds. The package is outside the compatibility promise.
package state

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
)

// Keeper is an interceptor or selector whose state the agent keeps. The agent calls its Intercept for one batch at a
// time, in order, with a [Run] in the context. When only timers are due, the batch is empty.
// If Intercept returns an error, all that the call wrote is void.
type Keeper interface {
	// KeptState is asked after Check. Nil settings mean that the filter keeps no state.
	KeptState() (settings *Settings, hasTimers bool)
}

// IsKeeper reports whether the agent keeps state for a filter.
func IsKeeper(filter any) bool {
	keeper, ok := filter.(Keeper)
	if !ok {
		return false
	}
	settings, _ := keeper.KeptState()
	return settings != nil
}

// Settings is embedded in a filter, and gives it the config keys of its state.
type Settings struct {
	StateLimit pipeline.Bytes `toml:"state_limit" default:"256MiB" min:"1KiB" max:"4GiB"`
	EventTime  string         `toml:"event_time"`
	Lateness   time.Duration  `toml:"lateness" default:"30s" min:"0s"`
	MaxAhead   time.Duration  `toml:"max_ahead" default:"10m" min:"0s"`
	Idle       time.Duration  `toml:"idle" default:"1m" min:"1ms"`
	Late       *string        `toml:"late" enum:"dead_letter,drop,pass,process"`

	eventTime *expression.Expression // nil for the usual places, and for the clock
	earlier   atomic.Pointer[earlierKeepers]
}

// byClock is the value of event_time that ignores the events' own times.
const byClock = "clock"

// Check reports the mistakes in the keys.
func (s *Settings) Check() (err error) {
	if s.EventTime == "" || s.EventTime == byClock {
		return nil
	}
	s.eventTime, err = expression.Compile(s.EventTime)
	if err != nil {
		return pipeline.KeyErrorf("event_time", `%w; name a field, such as "body.time", or write "clock"`, err)
	}
	return nil
}

// latePolicy returns the value of the key late. Without timers, nothing has closed, so a late event does no harm.
// What an earlier filter's timer emits is late through no fault of its own.
func (s *Settings) latePolicy(hasTimers bool) string {
	switch {
	case s.Late != nil:
		return *s.Late
	case hasTimers && s.earlier.Load() == nil:
		return "dead_letter"
	}
	return "process"
}

// lateness returns the value of the key lateness, plus the time for which earlier filters hold events back.
func (s *Settings) lateness() int64 {
	if earlier := s.earlier.Load(); earlier != nil {
		return (s.Lateness + earlier.delay).Milliseconds()
	}
	return s.Lateness.Milliseconds()
}

// Delayer is a [Keeper] that knows how long before a timer's time the events that it emits usually lie.
type Delayer interface{ Delay() time.Duration }

// earlierKeepers describes the filters with timers that events pass before they reach a keeper.
type earlierKeepers struct{ delay time.Duration }

// Follow tells a filter, if it is a keeper, which filters come before it. It may be called at any time.
func Follow(filter any, earlier []any) {
	if !IsKeeper(filter) {
		return
	}
	var found *earlierKeepers
	for _, other := range earlier {
		if !IsKeeper(other) {
			continue
		}
		settings, hasTimers := other.(Keeper).KeptState()
		if !hasTimers {
			continue
		}
		found = cmp.Or(found, new(earlierKeepers))
		found.delay += settings.Lateness
		if delayer, ok := other.(Delayer); ok {
			found.delay += delayer.Delay()
		}
	}
	settings, _ := filter.(Keeper).KeptState()
	settings.earlier.Store(found)
}
