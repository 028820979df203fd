package elasticsearch

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/bisect"
	"github.com/sluice-stream/sluice/pipeline"
)

// write is the delivery of one batch.
type write struct {
	ctx      context.Context
	sink     *sink
	batch    *pipeline.Batch
	bulk     *bulk
	outcomes pipeline.Outcomes

	// halted is why the remaining items are not sent: the cluster is unwell, or they could overtake a pending one.
	halted error
	// held has the cause for each document with a change that waits, which later ones must not overtake.
	held map[documentKey]error
	// tooLarge is the size of the smallest request that was refused for its size, or 0.
	tooLarge int

	// What became of the items that were delivered.
	stored     int // how many the index took
	diverted   int // how many went to a failure store
	brokenJSON flawed
	badTimes   flawed
	repeated   []repeat             // those that have, or may have, a document from an earlier delivery
	applied    map[documentKey]item // the last change to each document, if it needs a record
}

func (s *sink) newWrite(ctx context.Context, b *pipeline.Batch) (*write, error) {
	encoded, err := newBulk(s, s.addTimestamp.Load())
	if err != nil {
		return nil, err
	}
	return &write{
		ctx: ctx, sink: s, batch: b, bulk: encoded,
		held: map[documentKey]error{}, applied: map[documentKey]item{},
	}, nil
}

// sendAll makes as few requests as it can, and smaller ones where the server refuses one as a whole.
func (w *write) sendAll(items []item) {
	search := bisect.Search[item]{Try: w.send, Alone: w.refusedAlone, Untried: w.postpone, Ordered: w.sink.ordered()}
	for len(items) > 0 {
		n := nextRequest(items, int(w.sink.requestLimit.Load()))
		search.Send(items[:n])
		items = items[n:]
	}
	search.Finish()
}

// send makes one request. It returns the refusal of the whole if an item may be the cause.
func (w *write) send(items []item) error {
	items = w.sendable(items)
	if len(items) == 0 {
		return nil
	}
	body := w.bulk.request(items)
	size := len(body)
	results, err := w.sink.post(w.ctx, body, items)
	if err == nil {
		w.learnLimit()
		w.settle(items, results)
		return nil
	}
	if items[0].purpose == recordChange && statusOf(err) == http.StatusForbidden {
		err = w.sink.aboutChangesIndex(err)
	}
	switch blameRequest(err) {
	case sizeFault:
		if len(items) > 1 && (w.tooLarge == 0 || size < w.tooLarge) {
			w.tooLarge = size
		}
		return fmt.Errorf("a request of %d bytes is too large: %w", size, err)
	case contentFault:
		return err
	}
	if w.sink.doubtful.Outlasts(statusOf(err), w.sink.MaxWait) {
		return err
	}
	w.halted = err
	w.sendable(items)
	return nil
}

// sendable gives an outcome to the items that must wait, and returns the others.
func (w *write) sendable(items []item) []item {
	if w.halted == nil && len(w.held) == 0 {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(it item) bool {
		switch cause := w.held[it.document]; {
		case cause != nil:
			w.postpone(it, cause)
		case w.halted != nil:
			w.retry(it, w.halted)
		default:
			return false
		}
		return true
	})
}

// learnLimit keeps later requests below one that was too large, now that the server has taken another.
func (w *write) learnLimit() {
	if half := int64(w.tooLarge / 2); half > 0 && half < w.sink.requestLimit.Load() {
		w.sink.requestLimit.Store(half)
	}
}

func (w *write) refusedAlone(it item, refusal error) {
	switch {
	case it.purpose == recordChange:
		w.postpone(it, refusal)
	case blameRequest(refusal) == destinationFault:
		w.suspect(it, refusal, w.sink.MaxWait)
	default:
		w.suspect(it, refusal, 0)
	}
}

// waits reports whether the item's event has an outcome already. An event may have several items.
func (w *write) waits(it item) bool {
	_, postponed := w.outcomes.Postponed[it.event]
	return postponed || w.outcomes.Pending[it.event]
}

func (w *write) retry(it item, cause error) {
	if !w.waits(it) {
		w.outcomes.Retry(it.event, cause)
	}
	if w.sink.ordered() {
		w.halted = cause
	}
}

func (w *write) postpone(it item, cause error) {
	if !w.waits(it) {
		w.outcomes.Postpone(it.event, cause)
	}
	w.hold(it, cause)
}

func (w *write) suspect(it item, cause error, wait time.Duration) {
	if !w.waits(it) {
		w.outcomes.Suspect(it.event, cause, wait)
	}
	w.hold(it, cause)
}

func (w *write) hold(it item, cause error) {
	if w.sink.ordered() {
		w.held[it.document] = cause
	}
}
