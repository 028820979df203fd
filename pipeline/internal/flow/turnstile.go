package flow

import "sync"

// turnstile lets jobs through one at a time, by number. Every job passes it, even one that skips the step.
// A nil one lets all through at once.
type turnstile struct {
	mu      sync.Mutex
	changed sync.Cond
	next    uint64
}

func (t *turnstile) pass(number uint64, do func()) {
	if t == nil {
		do()
		return
	}
	t.await(number)
	do()
	t.advance()
}

func (t *turnstile) await(number uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.next != number {
		t.changed.Wait()
	}
}

func (t *turnstile) advance() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next++
	t.changed.Broadcast()
}
