package pipeline

import (
	"fmt"
	"unsafe"
)

// maxGrownBytes is the memory at which a step must stop. It leaves room below maxBatchData for one more event's edits.
const maxGrownBytes = 768 << 20

// outgrown is the error of a step that has stopped before event next.
type outgrown struct{ next int }

func (o outgrown) Error() string {
	return fmt.Sprintf("the output for %d events fills a batch; set the source's batch_size below that, and restart", o.next)
}

// CheckGrowth returns an error if edits and emitted events have made the batch too large to go on with event next.
// An interceptor whose output can far exceed its input calls it between events, and returns the error as it is, with
// the events from next on untouched. No event is then failed for the size of the others. It takes constant time.
func (b *Batch) CheckGrowth(next int) error {
	if next > 0 && (b.memory() > maxGrownBytes || len(b.headers) > maxBatchHeaders/2) {
		return outgrown{next}
	}
	return nil
}

// memory returns the bytes that the batch uses, including those that edits have replaced.
func (b *Batch) memory() int {
	return len(b.data) + len(b.headers)*int(unsafe.Sizeof(header{})) + len(b.events)*int(unsafe.Sizeof(entry{}))
}
