package queue

import (
	"slices"
	"sort"
)

// Range is the events numbered from From up to To. A channel numbers its events in the order they are put.
type Range struct{ From, To uint64 }

// Len returns how many events the range holds.
func (r Range) Len() uint64 { return r.To - r.From }

// Overlap returns how many events two ranges share.
func (r Range) Overlap(o Range) uint64 {
	from := max(r.From, o.From)
	to := min(r.To, o.To)
	return max(from, to) - from
}

// Set is a set of events, as ranges in order that do not touch.
type Set []Range

// Len returns how many events the set holds.
func (s Set) Len() (n uint64) {
	for _, r := range s {
		n += r.Len()
	}
	return n
}

// firstReaching returns the index of the first range that ends at or after n.
func (s Set) firstReaching(n uint64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].To >= n })
}

// Add puts r in the set.
func (s *Set) Add(r Range) {
	if r.From >= r.To {
		return
	}
	first := s.firstReaching(r.From)
	end := first
	for ; end < len(*s) && (*s)[end].From <= r.To; end++ {
		r = Range{min(r.From, (*s)[end].From), max(r.To, (*s)[end].To)}
	}
	*s = slices.Replace(*s, first, end, r)
}

// Missing returns the parts of r that are not in the set.
func (s Set) Missing(r Range) (parts []Range) {
	for _, have := range s[s.firstReaching(r.From):] {
		if have.From >= r.To {
			break
		}
		if have.From > r.From {
			parts = append(parts, Range{r.From, have.From})
		}
		r.From = have.To
	}
	if r.From < r.To {
		parts = append(parts, r)
	}
	return parts
}

// CountMissing returns how many events of r are not in the set.
func (s Set) CountMissing(r Range) uint64 {
	n := r.Len()
	for _, have := range s[s.firstReaching(r.From):] {
		if have.From >= r.To {
			break
		}
		n -= have.Overlap(r)
	}
	return n
}

// Receipts calls back each put once takes have committed all its events.
type Receipts struct{ waiting []receipt }

type receipt struct {
	Range
	left uint64
	done func()
}

// Add registers a put, which must follow all earlier ones. done may be nil.
func (rs *Receipts) Add(r Range, done func()) {
	switch {
	case done == nil:
	case r.Len() == 0:
		done()
	default:
		rs.waiting = append(rs.waiting, receipt{r, r.Len(), done})
	}
}

// Settle notes that the events in r are committed.
func (rs *Receipts) Settle(r Range) {
	first := sort.Search(len(rs.waiting), func(i int) bool { return rs.waiting[i].To > r.From })
	for i := first; i < len(rs.waiting) && rs.waiting[i].From < r.To; i++ {
		w := &rs.waiting[i]
		w.left -= w.Overlap(r)
		if w.left == 0 {
			w.done()
			w.done = nil
		}
	}
	for len(rs.waiting) > 0 && rs.waiting[0].left == 0 {
		rs.waiting = rs.waiting[1:]
	}
}
