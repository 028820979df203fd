package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/handover"
	"github.com/sluice-stream/sluice/pipeline/internal/sealed"
)

// Source brings events in. An event-driven source sends as events come; a polled one loops with [Poll].
type Source interface {
	// Run sends events until ctx ends, and returns after its goroutines have. With [Env.Drain] set it returns
	// once it has sent what its origin held at the start. Nil means that it is finished. After an error or a panic
	// the agent waits, then runs a new value made from the same configuration.
	Run(ctx context.Context, in Intake) error
}

// SourceTraits is what the agent should know of a source; see [HasTraits].
type SourceTraits struct {
	Recovery Recovery
	// Reads holds the patterns or directories of a [Bookmarked] source that reads files, as its config gives them.
	// By them it keeps its positions when it is renamed and edited at once.
	Reads []string
	// Socket names the protocol and the address that the source binds, if any. When a reload ends one source and starts
	// another on the same socket, the new one runs while the old one still does, and must call [TakeOver] before it binds.
	Socket string
}

// Recovery says how a source gets back the events that were not yet safe at a crash.
type Recovery int

const (
	// Unrecoverable input is gone once it is read: stdin, a datagram.
	Unrecoverable Recovery = iota
	// Resent input comes from a sender that waits for a reply to [Intake.Submit].
	Resent
	// Rewound input is read again from a position that the outside system keeps, such as a Kafka group's offsets.
	Rewound
	// Bookmarked input is read again from the position of its [Origin], which the agent saves.
	Bookmarked
)

// TakeOver stops the earlier source that holds the socket of the source whose Run was given ctx. Unless the earlier
// source was stopping already, it finds request as the [context.Cause] of its own context, and can pass its socket
// through that. The channel is closed once it has ended, or at once if there is none.
func TakeOver(ctx context.Context, request error) (ended <-chan struct{}) {
	predecessor, ok := handover.From(ctx)
	if !ok {
		none := make(chan struct{})
		close(none)
		return none
	}
	predecessor.Stop(request)
	return predecessor.Ended
}

// Why [Intake.Submit] refuses a request. Nothing of it is stored.
var (
	ErrFull     = errors.New("a channel is full; try again later")
	ErrTooLarge = errors.New("the request is larger than a channel can ever hold; send smaller ones")
)

// Intake is a source's way into the pipeline. It outlives a restart of the source, and is safe for concurrent use.
// Each method that is given a batch takes it over, also when it fails.
type Intake interface {
	sealed.Interface

	// BatchSize returns the size at which to send a batch; see [Batch.Full].
	BatchSize() Size

	// Send queues events that cannot be read again. It blocks while the pipeline is full, also after the source
	// was told to stop, so that what was read still gets out. Past the shutdown deadline it keeps them on disk
	// for the next start. It fails only if that does, and then counts the events as lost.
	Send(b *Batch) error
	// Submit stores a request whole or not at all, and returns nil when the sender may be told that it arrived.
	// It refuses with [ErrFull] or [ErrTooLarge]. After any other error the events may still arrive.
	Submit(ctx context.Context, b *Batch) error
	// Lose counts events that the source knows it has missed.
	Lose(events int, why string)

	// Origin returns the origin with this key, and makes it if it is new. Event ids derive from the key, so
	// it must be the same whenever the same positions mean the same events, and differ otherwise.
	Origin(key string) Origin
	// Origins returns those not forgotten. For a [Bookmarked] source that includes those of earlier runs.
	Origins() []Origin

	// Settle says that the source has stopped sending for good, and waits until its events are safe or the agent
	// gives up on them. A source that reports positions upstream calls it after ctx ends or it has drained, and
	// then reports [Origin.Safe] one last time.
	Settle()
}

// Origin tracks one ordered stream of a source, such as a file or a partition. Positions only grow.
// One goroutine at a time may send; the other methods are safe for concurrent use.
type Origin interface {
	sealed.Interface

	Key() string
	// ID returns the base of its events' ids: give each event ID().At(position).
	ID() ID

	// Send queues b, which may be empty, and says that reading goes on at next. It blocks while the pipeline is
	// full, and fails, having queued nothing, when ctx ends. A [Bookmarked] source's new origins are saved first.
	Send(ctx context.Context, b *Batch, next int64) error
	// SendWithCursor is Send for a batch that also has events from beyond next, as when a file interleaves two streams
	// and an event of one is still incomplete. The cursor says which, in a few dozen bytes that the source chooses and
	// that must never sort before an earlier cursor. It is saved in the same step as the position.
	// The agent cannot store such a batch in parts, however much filters make it grow.
	SendWithCursor(ctx context.Context, b *Batch, next int64, cursor []byte) error
	// Cursor returns the cursor that goes with Next, or nil. Do not change it.
	Cursor() []byte
	// SetBehind says whether the origin has events that wait to be read. A source that takes turns between origins calls it, so
	// that a filter which goes by event time does not take the events of one as late for those of another.
	SetBehind(behind bool)
	// Skip moves the position forward to next with no events, as when starting at the end. It does not block.
	Skip(next int64)
	// Next returns where to go on reading: the latest position given to Send or Skip, or else the saved one, or 0.
	Next() int64
	// Safe returns the position before which every event is safe.
	Safe() int64
	// Wait blocks until all that was sent is safe, or ctx ends.
	Wait(ctx context.Context) error

	// State returns what SetState was given, in this run or an earlier one.
	State() []byte
	// SetState keeps a few hundred bytes beside the position, such as what identifies a file.
	SetState(state []byte)
	// Forget drops the origin and its saved position. Its queued events still flow, but no longer move any
	// position: a later origin with the same key starts afresh.
	Forget()
}

// Poll calls poll until ctx ends or it fails: again at once when it was busy, or else after interval.
// When draining, it ends at the first call that was not busy.
func Poll(ctx context.Context, env Env, interval time.Duration, poll func() (busy bool, err error)) error {
	for ctx.Err() == nil {
		busy, err := poll()
		switch {
		case err != nil:
			return err
		case busy:
		case env.Drain:
			return nil
		default:
			select {
			case <-ctx.Done():
			case <-time.After(interval):
			}
		}
	}
	return nil
}
