package listen

import (
	"container/list"
	"sync"
	"time"
)

// A request has stalled when it has not grown by progressBytes within stallTime.
const (
	progressBytes = 16 << 10
	stallTime     = time.Second
)

// Budget is the memory that a source's requests share. When it runs out, requests that have stalled give up their
// part, and their senders must send them again. It is safe for concurrent use.
type Budget struct {
	limit int64

	mu       sync.Mutex
	used     int64
	arriving list.List // of *Allowance, from the one that has gone longest without progress
}

// NewBudget returns a budget of so many bytes.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

// Allowance is one request's part of a [Budget]. It never waits: requests that each held a part could otherwise
// wait for each other.
type Allowance struct {
	budget    *Budget
	interrupt func()

	// The budget's lock guards these.
	taken        int64
	revoked      bool
	place        *list.Element // in the budget's list, while the request arrives
	progressSize int64
	progressTime time.Time
}

// NewAllowance returns an empty allowance. If that is revoked, interrupt is called to make the request's read fail.
func (b *Budget) NewAllowance(interrupt func()) *Allowance {
	return &Allowance{budget: b, interrupt: interrupt}
}

// GrowTo reports whether the request may hold size bytes of memory. arrived is how many of its bytes have been
// received. A request that is the only one always may.
func (a *Allowance) GrowTo(size, arrived int64) bool {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.revoked {
		return false
	}
	a.noteProgress(arrived)
	more := max(min(size, b.limit)-a.taken, 0)
	for b.used+more > b.limit {
		slowest := b.arriving.Front().Value.(*Allowance)
		if slowest == a || time.Since(slowest.progressTime) < stallTime {
			return false
		}
		slowest.free()
		slowest.revoked = true
		slowest.interrupt()
	}
	b.used += more
	a.taken += more
	return true
}

func (a *Allowance) noteProgress(arrived int64) {
	switch {
	case a.place == nil:
		a.place = a.budget.arriving.PushBack(a)
	case arrived >= a.progressSize+progressBytes:
		a.budget.arriving.MoveToBack(a.place)
	default:
		return
	}
	a.progressSize = arrived
	a.progressTime = time.Now()
}

// Keep says that the whole request has arrived, so that the allowance can no longer be revoked.
// It returns false if it already was.
func (a *Allowance) Keep() bool {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.unlist()
	return !a.revoked
}

// Release makes the allowance empty. Unless it was revoked, it can then serve another request.
func (a *Allowance) Release() {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.free()
}

func (a *Allowance) free() {
	a.unlist()
	a.budget.used -= a.taken
	a.taken = 0
}

func (a *Allowance) unlist() {
	if a.place != nil {
		a.budget.arriving.Remove(a.place)
		a.place = nil
	}
}
