package pool

import (
	"fmt"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
)

// maxStreak is how many events in a row may trap before the module, not the events, gets the blame.
const maxStreak = 20

// A breaker is a circuit breaker. It holds the source back when the module seems broken, so that the whole stream does
// not become dead letters.
type breaker struct {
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

// worked notes that the guest finished an event, whatever its verdict.
func (k *breaker) worked() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.streak = 0
}

// trapped notes that an event of b was blamed, and returns an error if the module is now held.
func (k *breaker) trapped(b *pipeline.Batch, trap error) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.held != nil || b == k.trigger {
		return k.held
	}
	k.streak++
	if k.streak >= maxStreak {
		k.trigger = b
		k.held = fmt.Errorf("the filter trapped on %d events in a row, so its source is held back; "+
			"replace the module, or release it to give the held batch to on_error: %s", maxStreak, sandbox.Summary(trap))
	}
	return k.held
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
	k.streak = 0
	k.held = nil
}
