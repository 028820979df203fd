package reactor

import "time"

// A big batch takes several calls, so that the guest's memory stays small and in the processor's cache. The number of
// events for a call is estimated from the output and the speed of the previous one.
const (
	// callBytes is the most input for one call, unless one event is larger.
	callBytes = 512 << 10
	// callOutput is the output to aim for in one call.
	callOutput = 4 << 20
	// callsPerTimeout sets the time to aim for. The timeout applies to each event, but only if the guest moves its cursor.
	callsPerTimeout = 8
	// firstCallEvents is the most events for a call when nothing is known of the guest.
	firstCallEvents = 32
	// maxCallOutput is where a reply is cut off. It is no less than max_output, so no event passes it alone.
	maxCallOutput = 256 << 20
	// maxVolatileOutput takes its place for a guest with state in its memory. Such a guest must not see an event twice,
	// so its calls have too few events to reach this.
	maxVolatileOutput = 1 << 30
)

// callLimit returns the most output for one call.
func (c *Config) callLimit() int64 {
	if c.Volatile {
		return maxVolatileOutput
	}
	return maxCallOutput
}

// nextCallEvents returns the most events for a call, given what the previous call did.
func (c *Config) nextCallEvents(events int, output int64, took time.Duration) int {
	byOutput := callOutput * int64(events) / max(output, 1)
	bySpeed := int64(c.Steps.Timeout/callsPerTimeout) * int64(events) / max(int64(took), 1)
	return c.limitEvents(min(byOutput, bySpeed))
}

// limitEvents brings a number of events within the bounds for one call.
func (c *Config) limitEvents(events int64) int {
	if c.Volatile {
		events = min(events, maxVolatileOutput/c.Steps.MaxOutput)
	}
	return int(max(1, min(events, callBytes)))
}
