// Package bisect finds the events that make a server refuse a whole request.
package bisect

import (
	"math/rand/v2"
	"slices"
)

// maxRefusals bounds the requests of one search while the server refuses every one.
const maxRefusals = 32

// Search splits refused requests in half until it has isolated the items at fault. Use one Search for each write.
type Search[T any] struct {
	// Try sends one request. It returns an error if the server refused the whole request and one of the items may be
	// the cause. Otherwise it has given each item its outcome.
	Try func(items []T) (refusal error)
	// Alone is called with an item that was refused in a request of its own.
	Alone func(item T, refusal error)
	// Untried is called with each item that was never sent alone, because the server refused every request.
	Untried func(item T, refusal error)
	// Ordered forbids sending an item after a later one. Without it, the search does so to learn whether the server or
	// the item is at fault.
	Ordered bool

	passed   bool // some request was not refused
	refusals int
	refusal  error // the latest
	// Until a request is accepted, the server may be at fault. So items that were refused alone wait in doubtful, and
	// those not yet sent wait in skipped.
	doubtful []refused[T]
	skipped  [][]T
}

type refused[T any] struct {
	item    T
	refusal error
}

// Send sends items, in order.
func (s *Search[T]) Send(items []T) {
	if len(items) == 0 {
		return
	}
	if !s.passed && s.refusals >= maxRefusals {
		s.skipped = append(s.skipped, items)
		return
	}
	s.try(items)
}

func (s *Search[T]) try(items []T) {
	refusal := s.Try(items)
	if refusal == nil {
		s.pass()
		return
	}
	s.refusals++
	s.refusal = refusal
	switch {
	case len(items) > 1:
		s.Send(items[:len(items)/2])
		s.Send(items[len(items)/2:])
	case s.passed || s.Ordered:
		s.Alone(items[0], refusal)
	default:
		s.doubtful = append(s.doubtful, refused[T]{items[0], refusal})
	}
}

// pass notes that a request was accepted, and sends the doubtful items again, since the server may only now have
// recovered.
func (s *Search[T]) pass() {
	s.passed = true
	doubtful := s.doubtful
	s.doubtful = nil
	for _, r := range doubtful {
		s.try([]T{r.item})
	}
}

// Finish gives an outcome to every item that has none.
func (s *Search[T]) Finish() {
	if len(s.skipped) > 0 && !s.Ordered {
		s.probe()
	}
	for _, r := range s.doubtful {
		s.Alone(r.item, r.refusal)
	}
	for _, item := range slices.Concat(s.skipped...) {
		s.Untried(item, s.refusal)
	}
}

// probe tries one of the skipped items, chosen by chance, and sends the rest if that one passes. So a long run of bad
// items cannot hide the good ones for ever.
func (s *Search[T]) probe() {
	parts := s.skipped
	s.skipped = nil
	p := rand.IntN(len(parts))
	part := parts[p]
	i := rand.IntN(len(part))
	s.try(part[i : i+1])
	for _, items := range slices.Replace(parts, p, p+1, part[:i], part[i+1:]) {
		s.Send(items)
	}
}
