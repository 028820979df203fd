package sluicetest

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// The host's limits.
const (
	maxKeyBytes   = 4 << 10
	maxValueBytes = 16 << 20
)

const (
	valueKind = iota
	eventTimerKind
	clockTimerKind
)

// slot names a value or a timer.
type slot struct {
	kind int
	key  string
}

type entry struct {
	value string
	time  int64 // when the value expires, or the timer is due
}

// state implements [native.State].
type state struct {
	entries   map[slot]entry
	hasTimers bool
	watermark int64

	now     int64 // the time of the current event or timer
	expired int64 // for that, values that expire up to here are gone
	fail    func(reason string)
}

func (s *state) Time() int64 { return s.now }

func (s *state) Watermark() int64 { return s.watermark }

func (s *state) lookUp(key string) (entry, bool) {
	e, found := s.entries[slot{valueKind, key}]
	return e, found && e.time > s.expired
}

func (s *state) Get(key string) []byte {
	if e, found := s.lookUp(key); found {
		return []byte(e.value)
	}
	return nil
}

func (s *state) Put(key, value string, ttl int64) {
	s.write(slot{valueKind, key}, entry{value, s.expiryAfter(ttl)})
}

func (s *state) Add(key string, n, ttl int64) int64 {
	e, found := s.lookUp(key)
	if !found {
		e = entry{"0", s.expiryAfter(ttl)}
	}
	old, err := strconv.ParseInt(e.value, 10, 64)
	sum := old + n
	if err != nil || (sum < old) != (n < 0) {
		s.fail("cannot add to a key of the state: its value or the sum is not an integer of 64 bits")
		return 0
	}
	s.write(slot{valueKind, key}, entry{strconv.FormatInt(sum, 10), e.time})
	return sum
}

func (s *state) expiryAfter(ttl int64) int64 {
	if ttl <= 0 {
		return math.MaxInt64
	}
	return s.now + ttl
}

func (s *state) write(at slot, e entry) {
	if len(at.key) > maxKeyBytes || len(e.value) > maxValueBytes {
		s.fail("a key of the state may have 4 KiB, and a value 16 MiB")
	}
	s.entries[at] = e
}

func (s *state) Delete(key string) { delete(s.entries, slot{valueKind, key}) }

func (s *state) Scan(prefix, from string) (key, value string, found bool) {
	for at, e := range s.entries {
		matches := at.kind == valueKind && e.time > s.expired && strings.HasPrefix(at.key, prefix) && at.key >= from
		if matches && (!found || at.key < key) {
			key = at.key
			value = e.value
			found = true
		}
	}
	return key, value, found
}

func timerSlot(key string, clock bool) slot {
	if clock {
		return slot{clockTimerKind, key}
	}
	return slot{eventTimerKind, key}
}

func (s *state) SetTimer(key string, at int64, clock bool) {
	if !s.hasTimers {
		s.fail("the filter sets a timer without having called UseTimers in Setup")
	}
	s.write(timerSlot(key, clock), entry{time: at})
}

func (s *state) CancelTimer(key string, clock bool) { delete(s.entries, timerSlot(key, clock)) }

// fireTimer removes the earliest timer that is due, and makes its time the current one.
func (s *state) fireTimer() (first slot, due bool) {
	for at, e := range s.entries {
		order := cmp.Or(cmp.Compare(e.time, s.now), cmp.Compare(at.kind, first.kind), cmp.Compare(at.key, first.key))
		if at.kind != valueKind && e.time <= s.watermark && (!due || order < 0) {
			first = at
			due = true
			s.now = e.time
			s.expired = e.time - 1
		}
	}
	if due {
		delete(s.entries, first)
	}
	return first, due
}
