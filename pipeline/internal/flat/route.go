package flat

import (
	"fmt"
	"slices"
	"strings"
)

// SetChannels names the channels that the events can be routed to. Until then the batch accepts any name.
func (b *Batch) SetChannels(names []string) {
	b.channels = names
	b.anyChannel = false
}

// Channels returns the channels that the events can be routed to. Do not change the slice.
func (b *Batch) Channels() []string { return b.channels }

// Route adds a required channel to the event's choice.
func (e Event) Route(channel string) {
	bit := e.choose(channel)
	e.entry().required |= bit
}

// RouteOptional adds an optional channel to the event's choice.
func (e Event) RouteOptional(channel string) {
	bit := e.choose(channel)
	e.entry().optional |= bit
}

// CopyRoutes gives the event the choice of another of its batch.
func (e Event) CopyRoutes(from Event) {
	entry := e.edit()
	entry.required = from.entry().required
	entry.optional = from.entry().optional
}

// Routes returns the event's choice, as bit sets over [Batch.Channels].
func (e Event) Routes() (required, optional uint64) {
	entry := e.entry()
	return entry.required, entry.optional &^ entry.required
}

// choose returns a channel's bit. A filter's first choice clears those of earlier filters.
func (e Event) choose(channel string) (bit uint64) {
	b := e.b
	if entry := e.edit(); entry.marks&rerouted == 0 {
		entry.required = 0
		entry.optional = 0
		entry.marks |= rerouted
		b.marked = true
	}
	i := slices.Index(b.channels, channel)
	if i < 0 && b.anyChannel && len(b.channels) < MaxChannels {
		i = len(b.channels)
		b.channels = append(b.channels, strings.Clone(channel))
	}
	if i < 0 {
		e.Fail(fmt.Sprintf("routed to channel %.100q, which is not among the source's channels (%s)",
			strings.Clone(channel), strings.Join(b.channels, ", ")))
		return 0
	}
	return 1 << i
}

// Channels returns the channels of the event's batch.
func (e Event) Channels() []string { return e.b.channels }
