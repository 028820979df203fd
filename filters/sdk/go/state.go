package sluice

import (
	"encoding/binary"
	"iter"
	"time"
	"unsafe"
)

// State is the keys, values and timers that the host keeps for a filter. They survive traps, reloads and restarts.
//
// Reads see earlier writes, and the writes of an event or timer that fails are void. A key may have up to 4 KiB, and a
// value up to 16 MiB. If the host refuses a call, it fails the event or timer, and ignores the rest of what that does.
//
// A State and the bytes that it returns are valid until Process or Timer returns. Times are Unix milliseconds.
type State struct{ scratch *scratch }

// Get returns a key's value, which is nil only if the key is not there.
func (s State) Get(key []byte) []byte {
	return s.scratch.read(func(into *byte, room uint32) int32 { return hostGet(lend(key), into, room) })
}

// Put stores a value. It expires ttl after [State.Time], or never if ttl is 0.
func (s State) Put(key, value []byte, ttl time.Duration) {
	hostPut(lend(key), lend(value), ttlMillis(ttl))
}

// Add adds n to a key's value, which is a decimal integer, and returns the sum. A new key starts from 0, and only a new
// key gets the ttl.
func (s State) Add(key []byte, n int64, ttl time.Duration) int64 {
	return hostAdd(lend(key), n, ttlMillis(ttl))
}

// Delete deletes a key, if it is there.
func (s State) Delete(key []byte) { hostDelete(lend(key)) }

// Scan yields each key that has the prefix, with its value, in the order of the keys. The loop may write to the state.
func (s State) Scan(prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		var key []byte
		keySize := int32(-1) // asks for the first key
		next := func(into *byte, room uint32) int32 {
			return hostScan(lend(prefix), unsafe.SliceData(key), keySize, into, room)
		}
		for entry := s.scratch.read(next); entry != nil; entry = s.scratch.read(next) {
			keySize = int32(binary.LittleEndian.Uint32(entry))
			entry = entry[4:]
			key = entry[:keySize:keySize]
			if !yield(key, entry[keySize:]) {
				return
			}
		}
	}
}

// SetTimer sets or moves the key's event-time timer, which fires once the watermark reaches at.
func (s State) SetTimer(key []byte, at int64) { hostSetTimer(lend(key), at, false) }

// CancelTimer cancels the key's event-time timer, if it has one.
func (s State) CancelTimer(key []byte) { hostCancelTimer(lend(key), false) }

// SetClockTimer sets or moves the key's clock timer, which fires once the agent's clock reaches at.
func (s State) SetClockTimer(key []byte, at int64) { hostSetTimer(lend(key), at, true) }

// CancelClockTimer cancels the key's clock timer, if it has one.
func (s State) CancelClockTimer(key []byte) { hostCancelTimer(lend(key), true) }

// Time returns the time of the current event or timer.
func (s State) Time() int64 { return hostTime() }

// Watermark returns the event time up to which timers are due.
func (s State) Watermark() int64 { return hostWatermark() }

// ttlMillis never rounds a short ttl to 0, which would mean for ever.
func ttlMillis(ttl time.Duration) int64 {
	if ttl > 0 {
		return max(ttl.Milliseconds(), 1)
	}
	return ttl.Milliseconds()
}

// lend passes bytes to an import without a copy. Imports take strings, but no slices.
func lend(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// Timer is a timer that is due. The host has already removed it. To spread much work over several calls, set it again,
// even for the same time.
type Timer struct {
	reply   *reply
	scratch *scratch
	isClock bool
}

// Key returns the key that the timer was set for.
func (t *Timer) Key() []byte { return t.scratch.read(hostTimerKey) }

// Time returns the time that the timer was set for, in Unix milliseconds.
func (t *Timer) Time() int64 { return hostTime() }

// IsClock reports whether the timer goes by the clock, and not by event time.
func (t *Timer) IsClock() bool { return t.isClock }

// State returns the state that the host keeps.
func (t *Timer) State() State { return State{t.scratch} }

// Emit adds an event.
func (t *Timer) Emit(body []byte) Emitted { return t.reply.emit(body) }

// EmitWith is like Emit, with the body that fill appends to its argument. See [Event.WriteBody].
func (t *Timer) EmitWith(fill func(body []byte) []byte) Emitted {
	return t.reply.emit(t.reply.draft(fill))
}

// Count adds to a named counter, even if the timer then fails.
func (t *Timer) Count(counter string, amount uint64) { t.reply.count(counter, amount) }
