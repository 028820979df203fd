package stage

import (
	"slices"
	"sync"
	"time"
)

// Bounds are the upper bounds of a [Histogram]'s buckets.
var Bounds = [...]time.Duration{
	time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond,
	50 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond, time.Second,
	2500 * time.Millisecond, 10 * time.Second, time.Minute, 10 * time.Minute, time.Hour,
}

// Histogram counts events by a duration. It is safe for concurrent use.
type Histogram struct {
	mu      sync.Mutex
	counts  [len(Bounds) + 1]int64
	seconds float64
}

// Observe adds events that each took d.
func (h *Histogram) Observe(d time.Duration, events int) {
	bucket, _ := slices.BinarySearch(Bounds[:], d)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.counts[bucket] += int64(events)
	h.seconds += max(d, 0).Seconds() * float64(events)
}

// Read returns the count in each bucket, then that above the last, and the sum of all durations.
func (h *Histogram) Read() (counts []int64, seconds float64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.counts[:]), h.seconds
}
