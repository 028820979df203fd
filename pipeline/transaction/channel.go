package transaction

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// Channel holds events between sources and sinks, first in, first out. It is safe for concurrent use.
// Package channeltest holds the suite that every channel passes.
type Channel interface {
	// Traits is asked after Check, before the channel is opened.
	Traits() ChannelTraits

	// Reserve waits for room. If there is room it succeeds even when ctx has ended, so an ended ctx means "do not
	// wait". A size above the capacity gets its room once the channel is empty: filters may make a batch grow.
	Reserve(ctx context.Context, size pipeline.Size) (Reservation, error)
	// Take waits for at least one event, and takes as many more as are there and fit limit.
	// Several takes may be open at once, and may end in any order.
	Take(ctx context.Context, limit pipeline.Size) (Take, error)

	// Backlog describes the events that no take has committed yet. After Close it describes those that were kept.
	Backlog() Backlog
	// Drain waits until there are none.
	Drain(ctx context.Context) error
}

// DefineChannel defines a type of channel.
func DefineChannel[T any, _ interface {
	*T
	Channel
}](name, sample string) pipeline.Definition {
	return pipeline.Definition{Kind: pipeline.KindChannel, Type: name, Sample: sample, New: func() any { return new(T) }}
}

// ChannelTraits is what the agent must know of a channel.
type ChannelTraits struct {
	// Capacity is the most that it holds, and so the most that a batch may be.
	Capacity pipeline.Size
	// Extra is room beside Capacity that a batch cannot count on, such as a spillable channel's memory.
	Extra pipeline.Size
	// Durable means that committed events survive a crash.
	Durable bool
	// KeptOnClose means that they survive a planned stop, as they do in any durable channel.
	KeptOnClose bool
	// Shared means that other programs can fill or drain it, so it may lack a source or a sink.
	Shared bool
}

// Backlog is a channel's content.
type Backlog struct {
	pipeline.Size
	// Oldest is when the oldest event was put, or zero if that is not known.
	Oldest time.Time
	// Lost counts the events that left the backlog unreadable since the channel was opened.
	Lost int64
}

// Reservation is room in a channel: the first half of a put. Rollback does nothing after Commit has succeeded.
type Reservation interface {
	// Commit stores the put. In a durable channel it returns once that would survive a crash.
	// After an error the reservation stands, and Commit may be tried again.
	//
	// A channel that can never take some event, as a broker may not, stores the others and returns [pipeline.Outcomes] that
	// reject it, counting through the put's batches. It then does not call Safe.
	Commit(ctx context.Context, put Put) error
	Rollback()
}

// Put is what a transaction stores, all or nothing.
type Put struct {
	// Batches are borrowed until Commit returns.
	Batches []*pipeline.Batch
	// Bookmarks are stored with the events by a [Bookmarker]. Other channels ignore them.
	Bookmarks []Bookmark
	// Safe, if set, is called once, when the events no longer depend on this process: when they are on disk or
	// on a broker, or else when takes have committed them all. It must not block or call the channel.
	Safe func()
	// AwaitSinks delays Safe until takes have committed the events, in any channel that is not shared.
	AwaitSinks bool
}

// Take is a set of events that a sink is working on. Rollback does nothing after Commit.
type Take interface {
	// Batch is borrowed until the take ends, and must not be edited.
	Batch() *pipeline.Batch
	// Oldest returns when the oldest of the events was put, or zero if that is not known.
	Oldest() time.Time
	// Commit removes the events for good. A [Bookmarker] stores the bookmarks in the same step: after a crash
	// either both have happened or neither.
	Commit(bookmarks []Bookmark)
	// Rollback puts the events back in their place.
	Rollback()
}
