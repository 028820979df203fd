package pipeline

import "context"

// Sink delivers events. Each event has one of four outcomes:
//
//   - delivered;
//   - the destination's fault: it is tried again, here or at another sink of the group, and never discarded;
//   - the fault of its own index, topic or directory: it waits, and other events go past it;
//   - the event's fault: it becomes a dead letter.
//
// A sink that cannot tell the event's fault from the destination's calls [Outcomes.Suspect].
type Sink interface {
	// Write borrows b, which it must not edit. It returns nil when every event is delivered, [Outcomes.Err] when
	// they differ, and any other error when none is known to be delivered. ctx carries the sink's deadline.
	// It is called for one batch at a time, unless the sink's [SinkTraits] say otherwise.
	Write(ctx context.Context, b *Batch) error
}

// SinkTraits is what the agent should know of a sink; see [HasTraits]. A zero field means the agent's default.
type SinkTraits struct {
	// Batch is the default for the keys batch_size and batch_bytes.
	Batch Size
	// Parallel, above 1, says that Write is safe for concurrent use, and is the default for the key parallel.
	Parallel int
	// Idempotent means that delivering an event again adds nothing.
	Idempotent bool
	// Repeats says what becomes of an event that is delivered again with the same id, where Idempotent alone would
	// say too much or too little. `sluice check` prints it, so it must hold for this very config.
	Repeats string
	// OrderKey, if set, returns the same text for events that must arrive in order, such as those of one topic, and
	// "" for an event whose order does not matter. While an event is postponed or suspect, later ones with its key
	// wait behind it. It is called only while some event is, and must be safe for concurrent use.
	OrderKey func(Event) string
	// Arrival says which events should come with [ArrivalHeader]. The sink must not write that header out. Events lack
	// it if they were stored under a config that had no use for it. No other sink sees it.
	Arrival Arrival
}

// ArrivalHeader holds the moment when an event entered the agent, in nanoseconds since 1970. It is stored with the
// event, so it is the same in a retry, after a restart and in a replay of dead letters.
const ArrivalHeader = "sluice.arrival"

// StaleTimeHeader holds the JSON of a body's "@timestamp" that the header "timestamp" overrules, because an interceptor
// has read the event's true time. Only the sinks that ask for [ArrivalHeader] see it, and they must not write it out.
const StaleTimeHeader = "sluice.stale_time"

// IsAgentHeader reports whether the agent keeps a header for itself, so that a sink must not write it out.
func IsAgentHeader(name []byte) bool {
	return string(name) == ArrivalHeader || string(name) == StaleTimeHeader
}

// Arrival is a sink's need for [ArrivalHeader]. Each value includes those before it.
type Arrival int

const (
	// NoArrival is for a sink that has no use for the header.
	NoArrival Arrival = iota
	// ArrivalTime gives it to events that have no header "timestamp", or one that is no time.
	ArrivalTime
	// ArrivalOrder gives it to every event, before any interceptor, and a later event gets a higher value.
	ArrivalOrder
)
