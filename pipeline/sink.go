package pipeline

import (
	"context"
)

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

// SinkTraits is what the agent should know of a sink. A zero field means the agent's default.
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

// Arrival is a sink's need for [ArrivalHeader]. Each value includes those before it.
type Arrival int

const (
	// NoArrival is for a sink that has no use for the header.
	NoArrival Arrival = iota
	// ArrivalTime gives it to events that have no header "timestamp".
	ArrivalTime
	// ArrivalOrder gives it to every event, before any interceptor, and a later event gets a higher value.
	ArrivalOrder
)

// TunedSink is a sink with traits. They are asked for after Check.
type TunedSink interface {
	Traits() SinkTraits
}

// FileSink is a sink that appends to files and finishes them later. No two of its methods run at once.
//
// It records a file in the ledger before creating it; syncs, and stages each file's length, in every Write; and
// renames only in Roll, after a Record. Write may reject, postpone or suspect events, having written and staged the
// others, but never asks to retry only some. After any other error the agent closes the sink, which only lets go of its handles, and starts over with a new value and Recover.
type FileSink interface {
	Sink
	// Recover comes after Open and before any Write. It cuts each file in the ledger back to its recorded length,
	// unless that is suspect, and finishes it. The sink keeps the ledger.
	Recover(ctx context.Context, ledger Ledger) error
	// Roll finishes the files that are due, or all of them. It is called after each commit, a few times a second,
	// and with all set before a planned stop.
	Roll(ctx context.Context, all bool) error
}

// Ledger is where a [FileSink] keeps its bookmarks: in its channel if that is a [Bookmarker], or else in the data
// directory. Keys are the sink's own.
type Ledger interface {
	// Bookmarks returns the committed bookmarks, in order of key.
	Bookmarks() []Bookmark
	// Stage adds a bookmark to the commit of the running Write. If that fails, it is forgotten.
	Stage(bookmark Bookmark)
	// Record stores bookmarks now, and returns once they, and every earlier commit, would survive a crash.
	Record(bookmarks ...Bookmark) error
	// Lose counts committed events whose file is gone. Unlike the other methods, it is safe for concurrent use.
	Lose(events int)
}
