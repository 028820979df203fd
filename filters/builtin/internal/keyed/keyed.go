// Package keyed holds what the built-in interceptors that keep state have in common. docs/formats.md describes
// their keys.
package keyed

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// PrefixLength is the length of what [Prefix] returns.
const PrefixLength = 8

// MaxPlainText is the longest text that a key holds as it is.
const MaxPlainText = 64

// Prefix starts each key of an interceptor, so that it never reads what was written under its name by another type,
// or by a config that meant something else. tag is two bytes for the type and the version of its format.
func Prefix(tag string, meaning ...string) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", meaning))
	return fmt.Sprintf("%s%x", tag, hash[:3])
}

// AppendText appends text from an event to a key. A long text is hashed, so that it takes no more room than a short one.
func AppendText(key, text []byte) []byte {
	if len(text) <= MaxPlainText {
		return append(append(key, '='), text...)
	}
	hash := sha256.Sum256(text)
	return append(append(key, '#'), hash[:]...)
}

// Floor returns the start of the period that holds a time. Periods are counted from 1970.
func Floor(at, period int64) int64 {
	return at - (at%period+period)%period
}

// Lifetime returns the ttl of a key that must last for a span after the event's time, and until the events of that
// span are late. For an event that is behind the others, the span counts from their time.
func Lifetime(run *state.Run, span int64) (ttl int64) {
	return span + max(run.Watermark(), run.Time()) - run.Time()
}

// Steps says what an interceptor does in each step of a run. An error is the fault of that event or timer.
type Steps struct {
	Policy failure.Policy
	Event  func(pipeline.Event) error
	// Timer is nil for an interceptor that sets none.
	Timer    func(state.Timer) error
	Counters []*Counter
}

// ErrForeignTimer is the failure of a timer that the interceptor cannot have set.
var ErrForeignTimer = errors.New("another type of filter set this timer under the same name; " +
	"put that filter back and replay this, or clear its state with `sluice state clear`")

// Run takes all steps. Intercept must return its result.
func (s Steps) Run(run *state.Run) error {
	for _, c := range s.Counters {
		c.inCall = 0
	}
	if err := s.takeAll(run); err != nil {
		return err
	}
	for _, c := range s.Counters {
		c.Metric.Add(c.inCall)
	}
	return nil
}

func (s Steps) takeAll(run *state.Run) error {
	for {
		step, err := run.Next()
		switch {
		case err != nil || step == state.Done:
			return err
		case step == state.EventStep:
			s.onEvent(run)
		default:
			s.onTimer(run)
		}
	}
}

func (s Steps) onEvent(run *state.Run) {
	e := run.Event()
	err := s.Event(e)
	if err == nil {
		return
	}
	run.Undo()
	e.Restore()
	if !s.Policy.MarkFailure(e, err.Error()) {
		e.Fail(err.Error())
	}
}

func (s Steps) onTimer(run *state.Run) {
	err := ErrForeignTimer
	if s.Timer != nil {
		err = s.Timer(run.Timer())
	}
	if err != nil {
		run.FailTimer(err.Error())
	}
}
