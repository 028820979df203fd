package deadletter

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/queue"
)

// urgencyCheck is how often a put that waits for room asks whether it has become urgent.
const urgencyCheck = 50 * time.Millisecond

// quota divides the store among its owners, the sources and sinks. Half of it is set aside for them in equal parts,
// and the rest goes to whoever needs it first. The store's lock guards it.
type quota struct {
	maxBytes int64
	owners   []string
	usage    map[string]int64 // by owner; nil until the store has been measured
	waiting  map[*request]bool
	changed  queue.Signal
}

// request is a put that needs room.
type request struct {
	owner string
	bytes int64
}

// fits reports whether there is room for r. An owner that has no letters may always store one put, however large.
func (q *quota) fits(r *request) bool {
	reserved := q.maxBytes / int64(2*max(len(q.owners), 1))
	used := q.usage[r.owner]
	if used <= 0 || used+r.bytes <= reserved {
		return true
	}
	needed := r.bytes
	for _, bytes := range q.usage {
		needed += bytes
	}
	for _, other := range q.owners {
		if other != r.owner {
			needed += max(reserved-q.usage[other], 0)
		}
	}
	return needed <= q.maxBytes
}

func (q *quota) add(owner string, bytes int64) {
	if q.usage != nil {
		q.usage[owner] += bytes
	}
	q.changed.Wake()
}

// Held returns the labels of the sources and sinks that wait for room, in order.
func (s *Store) Held() (owners []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.quota.waiting {
		if !s.quota.fits(r) {
			owners = append(owners, r.owner)
		}
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

// awaitRoom waits until the letters fit, or urgent is true. urgent may be nil.
func (s *Store) awaitRoom(ctx context.Context, letters Letters, urgent func() bool) error {
	if err := s.measure(); err != nil {
		return err
	}
	r := &request{letters.owner, letters.bytes()}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.quota.fits(r) {
		return nil
	}
	letters.from.Env.Log.Error(FullReason)
	s.quota.waiting[r] = true
	defer delete(s.quota.waiting, r)
	for ctx.Err() == nil {
		brief, cancel := context.WithTimeout(ctx, urgencyCheck)
		err := s.quota.changed.Until(brief, &s.mu, func() bool { return s.quota.fits(r) })
		cancel()
		if err == nil || urgent != nil && urgent() {
			return nil
		}
	}
	return ctx.Err()
}

// FullReason says why an owner in [Store.Held] waits.
const FullReason = "held back, because there is no more room for its dead letters; " +
	"use `sluice dlq replay` or `sluice dlq purge`, or raise max_bytes in [dead_letters]"

// measure finds how much each owner has stored, unless that is known. It reads the whole store, so it is put off
// until the first letter.
func (s *Store) measure() error {
	s.measuring.Lock()
	defer s.measuring.Unlock()
	s.mu.Lock()
	known := s.quota.usage != nil
	s.mu.Unlock()
	if known {
		return nil
	}
	usage := map[string]int64{}
	_, err := s.Scan(func(l Letter) error {
		usage[l.owner] += l.bytes
		return nil
	})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota.usage = usage
	return nil
}

func (s *Store) forgetUsage() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota.usage = nil
	s.quota.changed.Wake()
}
