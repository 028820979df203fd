// Package clock gives the present time to code that writes it into an event or a name, so that `sluice test` can fix it.
// Timeouts and measurements use package time.
//
// It is outside the compatibility promise.
package clock

import (
	"sync/atomic"
	"time"
)

var frozen atomic.Pointer[time.Time]

// Now returns the present time, unless the clock is frozen.
func Now() time.Time {
	if at := frozen.Load(); at != nil {
		return *at
	}
	return time.Now()
}

// Freeze makes [Now] return at, in the whole process, until thaw is called.
func Freeze(at time.Time) (thaw func()) {
	frozen.Store(&at)
	return func() { frozen.Store(nil) }
}
