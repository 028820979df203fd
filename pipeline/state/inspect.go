package state

import (
	"bytes"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/state/internal/table"
)

// Summary measures a store.
type Summary struct {
	Keys, Timers, Bytes int64
	// Watermark is nil if no event has had a time of its own.
	Watermark *int64
}

// Summary returns the store's size, which includes values that have expired a moment ago.
func (s *Store) Summary() Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := s.table.Size()
	summary := Summary{Keys: size.Keys, Timers: size.Timers, Bytes: size.Bytes}
	if s.progress.watermark > unknown {
		summary.Watermark = new(s.progress.watermark)
	}
	return summary
}

// Entry is a copy of a value or a timer.
type Entry struct {
	// Kind is "value", "event timer" or "clock timer".
	Kind       string
	Key, Value []byte
	// Time is when a value expires or a timer is due. It is nil for a value that stays.
	Time *int64
}

var kindNames = []string{table.Value: "value", table.EventTimer: "event timer", table.ClockTimer: "clock timer"}

// Entries returns up to limit of the values and timers whose keys match part, in order of key, and how many there are in
// all. Past the limit, it takes those that were written first.
func (s *Store) Entries(part []byte, limit int) (entries []Entry, total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	expired := s.progress.watermark
	if s.progress.latest == unknown {
		expired = clock.Now().UnixMilli()
	}
	for kind, name := range kindNames {
		isValue := table.Kind(kind) == table.Value
		for r := range s.table.All(table.Kind(kind)) {
			if !matches(r.Key, part) || isValue && r.Time <= expired {
				continue
			}
			total++
			if total > limit {
				continue
			}
			entry := Entry{Kind: name, Key: bytes.Clone(r.Key)}
			if isValue {
				entry.Value = bytes.Clone(r.Value)
			}
			if r.Time != table.Never {
				entry.Time = new(r.Time)
			}
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return bytes.Compare(a.Key, b.Key) })
	return entries, total
}

// Clear removes the values and timers whose keys match part, and returns their number. With no part, it forgets the
// watermark too. The next change holds the removal.
func (s *Store) Clear(part []byte) (removed int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.table.Size()
	if len(part) == 0 {
		s.table = table.New(s.table.Number())
		s.progress = noProgress
		s.progress.storeIn(s.table)
		s.latest = nil
	}
	for kind := range kindNames {
		for r := range s.table.All(table.Kind(kind)) {
			if matches(r.Key, part) {
				s.table.Delete(r.Kind, r.Key)
			}
		}
	}
	after := s.table.Size()
	s.report(after)
	return int(before.Keys + before.Timers - after.Keys - after.Timers)
}
