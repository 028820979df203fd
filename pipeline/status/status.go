// Package status describes a running agent: its components, their health, and what became of their events.
// An agent's Status method returns these types, and reporters publish them.
package status

import (
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Agent is an agent at one moment.
type Agent struct {
	Time, Started time.Time
	// Ready says that the agent has started, and is not stopping.
	Ready bool
	// Problems is empty when all is well.
	Problems []Problem
	// Total's In is what the sources read, and its Out what the sinks delivered. It includes removed components.
	Total Account
	// Components holds each source followed by its steps, then the channels, then the sinks.
	Components []Component
	// DeadLetters measures the store, with the letters of earlier runs.
	DeadLetters pipeline.Size
	// Metrics holds the counters reloads and rejected_reloads, and then the embedding program's own metrics.
	Metrics []pipeline.Reading
}

// KindAgent is the kind of a [Problem] that is no component's. Its name is "config" for a rejected reload,
// "data_dir", "dead_letters", "monitoring", "stranded", "loss", "state" or "stall".
const KindAgent pipeline.Kind = "agent"

// Problem says what is unwell, and why.
type Problem struct {
	Kind         pipeline.Kind
	Name, Source string
	Reason       string
}

// Component is one component at one moment.
type Component struct {
	Kind       pipeline.Kind
	Name, Type string
	// Source is the source that an interceptor or selector works for. That source's account includes the step's.
	Source string
	// Channels are those that a source fills, or the one that a sink drains.
	Channels []string
	// Started is when its counters were zero.
	Started time.Time
	Account
	// Health is what is wrong, or nil.
	Health error `json:"-"`
	// Held says that a source or a sink waits for room in the store of dead letters.
	Held bool
	// Metrics holds the component's own, and these counters of the agent's:
	//
	//	source   batches, accepted_batches, accepted_events (stored or filtered, counted as they came in),
	//	         refused_batches, refused_events (their sender was told to try again; not part of In), restarts
	//	step     busy_nanoseconds
	//	channel  failed_puts
	//	sink     attempted_events, batches, full_batches, failed_writes, busy_nanoseconds, opens, failed_opens, closes,
	//	         and the gauge postponed_events
	Metrics []pipeline.Reading

	// Backlog and Capacity describe a channel. Shared says that other programs use it too, so both are nominal.
	Backlog  transaction.Backlog
	Capacity pipeline.Size
	Shared   bool
	// Group and Processor are those of a sink's group, if it has one. Active says that the sink made its latest delivery.
	Group, Processor string
	Active           bool
	// Latency is a sink's: the time from the put of a batch's oldest event to its delivery, for each of its events.
	// A Kafka channel does not give it.
	Latency Histogram
}

// Histogram counts events by a duration.
type Histogram struct {
	// Counts[i] were at most Bounds[i], and above the bound before it. The last count is of those above every bound.
	Bounds []time.Duration
	Counts []int64
	// Seconds is the sum of the durations.
	Seconds float64
}
