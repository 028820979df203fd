package pool

import (
	"fmt"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
)

// maxStreak is how many events in a row may trap before the module, not the events, gets the blame.
const maxStreak = 20

// A breaker stops a broken module from shovelling a whole stream into the dead letters.
type breaker struct {
	mu     sync.Mutex
	streak int
	held   error
	// culprit is the batch that caused the last hold. It is let through after a
	// release, or a run of events that really are bad could never be passed.
	culprit *pipeline.Batch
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
	if k.held != nil || b == k.culprit {
		return k.held
	}
	k.streak++
	if k.streak >= maxStreak {
		k.culprit = b
		k.held = fmt.Errorf("the filter trapped on %d events in a row, so its source is held back; "+
			"replace the module, or release it to give the held batch to on_error: %s", maxStreak, sandbox.Summary(trap))
	}
	return k.held
}

// passed notes that all of b is settled. Its memory will be used for other batches.
func (k *breaker) passed(b *pipeline.Batch) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if b == k.culprit {
		k.culprit = nil
	}
}

func (k *breaker) release() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.streak = 0
	k.held = nil
}
