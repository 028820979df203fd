package reduce

import (
	"slices"
	"time"
)

// Delay implements the Delayer of package state. A row has the time of its start, which a window or a timeout puts at most
// that long before its end. A session has no such bound.
func (r *reducer) Delay() time.Duration {
	var bounds []time.Duration
	for _, bound := range []*time.Duration{r.Window, r.Timeout} {
		if bound != nil {
			bounds = append(bounds, *bound)
		}
	}
	if bounds == nil {
		return *r.Gap
	}
	return slices.Min(bounds)
}
