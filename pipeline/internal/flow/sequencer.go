package flow

import "sync"

// sequencer lets jobs through one at a time, by number. Every job passes it, even one that skips the filter.
// A nil one lets all through at once.
type sequencer struct {
	mu      sync.Mutex
	changed sync.Cond
	next    uint64
}

func newSequencer() *sequencer {
	t := new(sequencer)
	t.changed.L = &t.mu
	return t
}

// pass calls do once all jobs with lower numbers have passed.
func (t *sequencer) pass(number uint64, do func()) {
	if t == nil {
		do()
		return
	}
	t.await(number)
	do()
	t.advance()
}

func (t *sequencer) await(number uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.next != number {
		t.changed.Wait()
	}
}

func (t *sequencer) advance() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next++
	t.changed.Broadcast()
}
