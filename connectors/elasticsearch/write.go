package elasticsearch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// write is the delivery of one batch.
type write struct {
	sink     *sink
	bulk     *bulk
	outcomes pipeline.Outcomes
	// halted is why the remaining items are not sent: the cluster is unwell, or they could overtake a pending one.
	halted error
}

// send makes one request, or smaller ones if the server refuses it for its size or for one item's content.
func (w *write) send(ctx context.Context, items []item) {
	if w.halted == nil {
		body := w.bulk.request(items)
		results, err := w.sink.post(ctx, body, len(items))
		if err == nil {
			if results != nil {
				w.split(ctx, w.settle(items, results))
			}
			return
		}
		switch fault := blameRequest(err); {
		case fault == destinationFault:
			w.halted = err
		case len(items) > 1:
			if half := int64(len(body) / 2); fault == sizeFault && half < w.sink.requestLimit.Load() {
				w.sink.requestLimit.Store(half)
			}
			w.split(ctx, items)
			return
		case fault == sizeFault:
			w.outcomes.Reject(items[0].event, fmt.Sprintf("a request of %d bytes with only this event is too large: %v", len(body), err))
			return
		default:
			w.outcomes.Reject(items[0].event, err.Error())
			return
		}
	}
	for _, it := range items {
		w.outcomes.Retry(it.event, w.halted)
	}
}

func (w *write) split(ctx context.Context, items []item) {
	for half := range slices.Chunk(items, max(1, (len(items)+1)/2)) {
		w.send(ctx, half)
	}
}

// settle turns the server's answer on each item into an outcome. It returns those that need a smaller request.
func (w *write) settle(items []item, results []result) (doubtful []item) {
	realign(results, items)
	working := map[target]bool{}
	replaced := map[documentKey]int{} // the last item that replaced or deleted each document
	for i, it := range items {
		if !results[i].failed() {
			working[it.target] = true
		}
		if w.sink.ordered() && it.action.replaces() && w.done(it, results[i]) {
			replaced[it.document] = i
		}
	}

	for i, it := range items {
		// Sending an obsolete change again would undo the later one.
		r, obsolete := results[i], i < replaced[it.document]
		switch {
		case w.done(it, r):
			if r.Error.conflict() {
				w.sink.repeats.Add(1)
			}
		case r.Error.says(noTimestamp) && !w.bulk.stamp:
			w.sink.stamping.Store(true)
			w.retry(it, fmt.Errorf("index %s is a data stream, so @timestamp is added from now on; data_stream = true does that from the start",
				w.sink.quote(it.index)))
		case r.Error.is(syntaxErrors...) && len(items) > 1:
			// OpenSearch gives one document's syntax error to all that share its ingest pipeline.
			if !obsolete {
				doubtful = append(doubtful, it)
			}
		// A success on the same target clears the cluster's setup, and ingest processors fail in endless ways.
		case r.blamesEvent(working[it.target] || w.sink.Pipeline != ""):
			w.outcomes.Reject(it.event, r.describe(w.sink.quote(it.index)))
		case obsolete:
		case w.outcomes.Cause == nil:
			w.retry(it, errors.New(r.describe(w.sink.quote(it.index))))
		default:
			w.retry(it, w.outcomes.Cause)
		}
	}
	return doubtful
}

// done reports whether the index is as the item wants it, be that from an earlier delivery.
func (w *write) done(it item, r result) bool {
	switch {
	case !r.failed():
		return true
	case r.Error.conflict():
		return it.action == actionCreate || w.sink.VersionHeader != ""
	case it.action == actionDelete:
		return r.absent()
	}
	return false
}

func (w *write) retry(it item, cause error) {
	w.outcomes.Retry(it.event, cause)
	if w.sink.ordered() {
		w.halted = cause
	}
}
