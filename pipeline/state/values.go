package state

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/sluice-stream/sluice/pipeline/state/internal/table"
)

// The limits on what a step writes. Past them, the error is the fault of the step's event.
const (
	MaxKeyBytes   = 4 << 10
	MaxValueBytes = 16 << 20
	maxStepBytes  = 64 << 20
)

var (
	errNoStep       = errors.New("state can be used only while the filter handles an event or a timer")
	errStepTooLarge = fmt.Errorf("one event or timer may write at most %d MiB of state", maxStepBytes>>20)
	errNotInteger   = errors.New("cannot add to a key of the state whose value is not an integer")
	errOverflow     = errors.New("a sum in the state does not fit in 64 bits")
)

// Get returns the value of a key. It is valid until the step ends or is undone, and must not be written to.
func (r *Run) Get(key []byte) (value []byte, found bool) {
	record, found := r.lookUp(key)
	return record.Value, found
}

func (r *Run) lookUp(key []byte) (table.Record, bool) {
	record, found := r.table.Get(table.Value, key)
	if !found || record.Time <= r.expired {
		return table.Record{}, false
	}
	return record, true
}

// Put gives a key a value. If ttl is above 0, the key expires that many milliseconds after the step's time.
func (r *Run) Put(key, value []byte, ttl int64) error {
	return r.write(table.Record{Kind: table.Value, Key: key, Value: value, Time: r.expiryAfter(ttl)})
}

func (r *Run) expiryAfter(ttl int64) int64 {
	expiry := r.now + ttl
	if ttl <= 0 || expiry < r.now {
		return table.Never
	}
	return expiry
}

func (r *Run) write(record table.Record) error {
	switch {
	case r.step == Done:
		return errNoStep
	case len(record.Key) > MaxKeyBytes:
		return fmt.Errorf("a key of the state has %d bytes, and may have %d; use a hash of it", len(record.Key), MaxKeyBytes)
	case len(record.Value) > MaxValueBytes:
		return fmt.Errorf("a value of the state has %d bytes, and may have %d; spread it over several keys", len(record.Value), MaxValueBytes)
	case r.table.Written()-r.writtenBeforeStep > maxStepBytes:
		return errStepTooLarge
	}
	r.table.Put(record)
	return nil
}

// Add adds n to the integer that a key holds as decimal text, and returns the sum. A new key starts at 0, and gets the ttl.
func (r *Run) Add(key []byte, n, ttl int64) (sum int64, err error) {
	record, found := r.lookUp(key)
	var old int64
	if found {
		old, err = strconv.ParseInt(string(record.Value), 10, 64)
	} else {
		record.Time = r.expiryAfter(ttl)
	}
	if err != nil {
		return 0, errNotInteger
	}
	sum = old + n
	if (sum < old) != (n < 0) {
		return 0, errOverflow
	}
	var digits [20]byte
	value := strconv.AppendInt(digits[:0], sum, 10)
	return sum, r.write(table.Record{Kind: table.Value, Key: key, Value: value, Time: record.Time})
}

// Delete removes a key, if it is there.
func (r *Run) Delete(key []byte) {
	if r.step != Done {
		r.table.Delete(table.Value, key)
	}
}

// Scan returns the first key with a prefix that sorts after another key, byte by byte. If after is nil, it returns the
// first with the prefix. The results are valid as long as those of Get.
func (r *Run) Scan(prefix, after []byte) (key, value []byte, found bool) {
	from := prefix
	if bytes.Compare(after, prefix) > 0 {
		from = after
	}
	for record := range r.table.Ascend(from) {
		if !bytes.HasPrefix(record.Key, prefix) {
			break
		}
		if record.Time > r.expired && (after == nil || !bytes.Equal(record.Key, after)) {
			return record.Key, record.Value, true
		}
	}
	return nil, nil, false
}

// expiredUntil returns the time up to which values can be freed. A timer that is overdue may still read later ones.
func (r *Run) expiredUntil() int64 {
	until := min(r.Watermark(), r.table.FirstDue(table.EventTimer)-1)
	if r.progress.usesClock(r.settings) {
		return min(until, r.table.FirstDue(table.ClockTimer)-1)
	}
	return until
}
