package pipeline

import (
	"fmt"
	"slices"
	"strings"
)

// SetChannels names the channels that the events can be routed to, at most [MaxChannels]. The agent sets them
// to the source's. Without that, as in a test, the batch accepts whatever names it is given.
func (b *Batch) SetChannels(names []string) { b.channels, b.learning = names, false }

// Channels returns the channels that the events can be routed to. Do not change the slice.
func (b *Batch) Channels() []string { return b.channels }

// Route adds a required channel to the event's choice. A stage's choice replaces that of earlier stages.
// A channel that the source lacks fails the event.
func (e Event) Route(channel string) {
	bit := e.choose(channel)
	e.entry().required |= bit
}

// RouteOptional is like [Event.Route], but when the channel is full it loses the event and does not hold the
// source back. A channel chosen both ways is required.
func (e Event) RouteOptional(channel string) {
	bit := e.choose(channel)
	e.entry().optional |= bit
}

// Routes returns the event's choice, as bit sets over [Batch.Channels].
func (e Event) Routes() (required, optional uint64) {
	entry := e.entry()
	return entry.required, entry.optional &^ entry.required
}

func (e Event) choose(channel string) (bit uint64) {
	b := e.b
	if entry := e.edit(); entry.marks&rerouted == 0 {
		entry.required, entry.optional, entry.marks = 0, 0, entry.marks|rerouted
		b.marked = true
	}
	i := slices.Index(b.channels, channel)
	if i < 0 && b.learning && len(b.channels) < MaxChannels {
		i, b.channels = len(b.channels), append(b.channels, strings.Clone(channel))
	}
	if i < 0 {
		e.Fail(fmt.Sprintf("routed to channel %.100q, which is not among the source's channels (%s)",
			strings.Clone(channel), strings.Join(b.channels, ", ")))
		return 0
	}
	return 1 << i
}
