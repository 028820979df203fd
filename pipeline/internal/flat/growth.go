package flat

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"
)

const (
	// partBytes is the growth at which a filter stops, if its batch can be divided.
	partBytes = 8 << 20
	// maxGrownBytes is the memory at which any filter stops. It leaves room below maxBatchData for one more event's edits.
	maxGrownBytes = 768 << 20
)

// tooLarge is the error of a filter that has stopped before event next.
type tooLarge struct{ next int }

func (o tooLarge) Error() string {
	return fmt.Sprintf("the output for %d events fills a batch; set the source's batch_size below that, and restart", o.next)
}

// CheckGrowth returns an error that stops the running filter before event next, if the batch has grown too large.
func (b *Batch) CheckGrowth(next int) error {
	if next == 0 && b.emitted == 0 {
		return nil
	}
	memory := b.Memory()
	full := memory > maxGrownBytes || len(b.headers) > maxBatchHeaders/2
	if full || b.divisible != nil && memory > b.partLimit && b.divisible(Event{b, next}) {
		return tooLarge{next}
	}
	return nil
}

// Memory returns the bytes that the batch uses, including those that edits have replaced.
func (b *Batch) Memory() int {
	memory := len(b.data) + len(b.headers)*int(unsafe.Sizeof(header{})) + len(b.events)*int(unsafe.Sizeof(entry{}))
	if b.hasDrafts {
		memory += b.drafts.Memory()
	}
	return memory
}

// divide moves the events that a running filter has left for later, as err says, into a batch of their own.
// It returns nil if err says something else, or the batch cannot be divided there.
func (b *Batch) divide(err error, entered []entry) *Batch {
	stop, ok := errors.AsType[tooLarge](err)
	if !ok || b.divisible == nil || !b.divisible(Event{b, stop.next}) {
		return nil
	}
	left := entered[b.place(stop.next):]
	b.printAll(left)
	rest := New()
	rest.Append(&Batch{data: b.data, headers: b.headers, events: left}, 0, len(left))
	rest.channels = b.channels
	rest.anyChannel = b.anyChannel
	for i, e := range left {
		rest.events[i].required = e.required
		rest.events[i].optional = e.optional
	}
	b.events = slices.Delete(b.events, stop.next, b.Len())
	return rest
}
