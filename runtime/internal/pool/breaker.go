package pool

import (
	"context"
	"fmt"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
)

const (
	// suspectStreak is how many events in a row may trap before the module is tested with the samples.
	suspectStreak = 20
	// hopelessStreak is how many may trap before a module that has no samples counts as broken.
	hopelessStreak = 1000

	// running is the activity under which health shows a module that may be broken, but is not held.
	running = "running the filter"
)

// A breaker tells a broken module from a run of bad input. It holds the source back for the first, so that the whole
// stream does not become dead letters, and never for the second.
//
// Traps alone cannot tell the two apart. So after a streak of them, it tries events that have worked before.
type breaker struct {
	// mayHold is false if on_error says to go on. A broken module then shows only in health.
	mayHold bool
	health  *pipeline.Health
	// works reports whether a new instance can finish an event.
	works func(context.Context, *pipeline.Batch) bool

	samples samples

	mu     sync.Mutex
	streak int
	held   error
	// trigger is the batch that caused the last hold. It cannot cause another after a release. Otherwise a long run of
	// events that really are bad could never get through.
	trigger *pipeline.Batch
}

// err says why the module is held, if it is.
func (k *breaker) err() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.held
}

// recheck ends a hold if the module works again, as it may once a file that it reads is back. Otherwise it is like err.
func (k *breaker) recheck(ctx context.Context) error {
	if k.err() != nil && k.passesSample(ctx) {
		k.release()
	}
	return k.err()
}

// passesSample reports whether the module can still finish one of the samples.
func (k *breaker) passesSample(ctx context.Context) bool {
	for _, sample := range k.samples.copies() {
		if k.works(ctx, sample) {
			return true
		}
	}
	return false
}

// worked notes that the guest finished an event, whatever its verdict.
func (k *breaker) worked() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.streak >= suspectStreak {
		k.health.Report(running, nil)
	}
	k.streak = 0
}

// trapped notes that an event of b was blamed, and returns an error if the module is now held.
func (k *breaker) trapped(ctx context.Context, b *pipeline.Batch, trap error) error {
	streak := k.lengthenStreak(b)
	if streak == 0 || streak%suspectStreak != 0 {
		return k.err()
	}
	testable := k.samples.exist()
	sound := k.passesSample(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.held != nil || k.streak < streak { // another worker has settled the question meanwhile
		return k.held
	}
	evidence := "has yet to handle any"
	if testable {
		evidence = "now traps on events that worked before"
	}
	finding := fmt.Sprintf("the filter trapped on %d events in a row, and %s", streak, evidence)
	broken := testable || streak >= hopelessStreak
	switch {
	case sound:
		k.health.Report(running, nil)
	case broken && k.mayHold:
		k.health.Report(running, nil) // the agent reports the hold
		k.trigger = b
		k.held = fmt.Errorf("%s, so its source is held back; tap the filter to see the events that wait, "+
			"then replace the module, or release it to give the held batch to on_error: %s", finding, sandbox.Summary(trap))
	default:
		k.health.Report(running, fmt.Errorf("%s; those events went to on_error: %s", finding, sandbox.Summary(trap)))
	}
	return k.held
}

// lengthenStreak counts a trap in b, and returns the streak. It returns 0 if the trap does not count.
func (k *breaker) lengthenStreak(b *pipeline.Batch) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.held != nil || b == k.trigger {
		return 0
	}
	k.streak++
	return k.streak
}

// passed notes that every event of b has an outcome. b will be reused for other events, so it must stop being the
// trigger.
func (k *breaker) passed(b *pipeline.Batch) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if b == k.trigger {
		k.trigger = nil
	}
}

func (k *breaker) release() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.health.Report(running, nil)
	k.streak = 0
	k.held = nil
}
