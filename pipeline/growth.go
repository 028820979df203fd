package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"
)

const (
	// partBytes is the growth at which a step stops, if its batch can be divided.
	partBytes = 8 << 20
	// maxGrownBytes is the memory at which any step stops. It leaves room below maxBatchData for one more event's edits.
	maxGrownBytes = 768 << 20
)

// outgrown is the error of a step that has stopped before event next.
type outgrown struct{ next int }

func (o outgrown) Error() string {
	return fmt.Sprintf("the output for %d events fills a batch; set the source's batch_size below that, and restart", o.next)
}

// CheckGrowth returns an error if edits and emitted events have made the batch too large to go on with event next.
// An interceptor whose output can far exceed its input calls it between events, and returns the error as it is, with
// the events from next on untouched. The agent then keeps its work so far, and gives it those events as another batch.
// It takes constant time.
func (b *Batch) CheckGrowth(next int) error {
	if next == 0 {
		return nil
	}
	memory := b.memory()
	full := memory > maxGrownBytes || len(b.headers) > maxBatchHeaders/2
	if full || b.divisible != nil && memory > b.partLimit && b.divisible(Event{b, next}) {
		return outgrown{next}
	}
	return nil
}

// memory returns the bytes that the batch uses, including those that edits have replaced.
func (b *Batch) memory() int {
	return len(b.data) + len(b.headers)*int(unsafe.Sizeof(header{})) + len(b.events)*int(unsafe.Sizeof(entry{}))
}

// divide moves the events that a running step has left for later, as err says, into a batch of their own.
// It returns nil if err says something else, or the batch cannot be divided there.
func (b *Batch) divide(err error, entered []entry) *Batch {
	stop, ok := errors.AsType[outgrown](err)
	if !ok || b.divisible == nil || !b.divisible(Event{b, stop.next}) {
		return nil
	}
	left := entered[b.place(stop.next):]
	rest := NewBatch()
	rest.Append(&Batch{data: b.data, headers: b.headers, events: left}, 0, len(left))
	rest.channels = b.channels
	rest.learning = b.learning
	for i, e := range left {
		rest.events[i].required = e.required
		rest.events[i].optional = e.optional
	}
	b.events = slices.Delete(b.events, stop.next, b.Len())
	return rest
}
