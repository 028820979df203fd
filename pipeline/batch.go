package pipeline

import (
	"iter"

	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

// Limits that hold for every component.
const (
	// MaxEventBytes bounds the event size that a source may be configured to accept.
	MaxEventBytes = 128 << 20
	// MaxHeaders, which is 1024, bounds an event's headers. Setting one more fails the event.
	MaxHeaders = flat.MaxHeaders
	// MaxChannels, which is 64, bounds the channels of one source.
	MaxChannels = flat.MaxChannels
)

// Batch is the unit of work: a sequence of events in pooled memory, with no allocation for each event.
// It is not safe to edit a batch while another goroutine uses it.
type Batch flat.Batch

func (b *Batch) flat() *flat.Batch { return (*flat.Batch)(b) }

// NewBatch returns an empty batch.
func NewBatch() *Batch { return (*Batch)(flat.New()) }

// Len returns the number of events.
func (b *Batch) Len() int { return b.flat().Len() }

// At returns event i.
func (b *Batch) At(i int) Event { return Event(b.flat().At(i)) }

// All yields the events in order.
func (b *Batch) All() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for i := range b.Len() {
			if !yield(b.At(i)) {
				return
			}
		}
	}
}

// Size measures the batch, in time linear in its events.
func (b *Batch) Size() Size { return Size(b.flat().Size()) }

// Fit measures the longest run of events that starts at from and stays within limit.
func (b *Batch) Fit(from int, limit Size) Size { return Size(b.flat().Fit(from, flat.Size(limit))) }

// Full reports, in constant time, whether a batch that is being filled has about reached limit.
func (b *Batch) Full(limit Size) bool { return b.flat().Full(flat.Size(limit)) }

// Add appends an event with a copy of body, the shared headers and a unique id. A nil body is missing, as in a
// Kafka tombstone; an empty slice is an empty body.
func (b *Batch) Add(body []byte) Event { return Event(b.flat().Add(body)) }

// AddCopy appends a copy of an event, with its id and headers.
func (b *Batch) AddCopy(e Event) Event { return Event(b.flat().AddCopy(e.flat())) }

// Append appends copies of the events of src, from index from up to index to, with their ids and headers.
func (b *Batch) Append(src *Batch, from, to int) { b.flat().Append(src.flat(), from, to) }

// Share gives a header to every event that is added from now on. It is stored once.
func (b *Batch) Share(name string, value []byte) { b.flat().Share(name, value) }

// Channels returns the channels that the events can be routed to. Do not change the slice.
func (b *Batch) Channels() []string { return b.flat().Channels() }

// CheckGrowth returns an error if edits and emitted events have made the batch too large to go on with event next.
// An interceptor whose output can far exceed its input calls it between events, and returns the error as it is, with
// the events from next on untouched. The agent then keeps its work so far, and gives it those events as another batch.
// It takes constant time.
func (b *Batch) CheckGrowth(next int) error { return b.flat().CheckGrowth(next) }

// Memory returns the bytes that the batch uses, including those that edits have replaced. With it, an interceptor can
// bound what it makes of a single event. It takes constant time.
func (b *Batch) Memory() int { return b.flat().Memory() }

// Failure is an event that can never pass a component.
type Failure struct {
	// Event is valid until its batch is released.
	Event  Event
	Reason string
	// Index is where the event stood in the batch.
	Index int
}

// Failures takes the failed events out of b. Only a source that tells its sender about them needs to call it:
// the agent makes dead letters of those that stay.
func (b *Batch) Failures() (failures []Failure) {
	for _, f := range b.flat().Failures() {
		failures = append(failures, Failure{Event(f.Event), f.Reason, f.Index})
	}
	return failures
}

// Release recycles the batch. Only its owner may call it, and nothing read from it may be used afterwards.
// A batch that is never released is simply collected.
func (b *Batch) Release() { b.flat().Release() }
