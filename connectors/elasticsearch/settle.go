package elasticsearch

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/format"
)

// settle turns the server's answer on each item into an outcome. With no results, all succeeded.
func (w *write) settle(items []item, results []result) {
	if results == nil {
		for i := range items {
			w.succeeded(&items[i])
		}
		return
	}

	working := map[target]bool{}
	replaced := map[documentKey]int{} // the last item that replaced or deleted each document
	for i, it := range items {
		if !results[i].failed() {
			working[it.target] = true
		}
		if w.sink.ordered() && it.action.replaces() && it.achieved(results[i]) {
			replaced[it.document] = i
		}
	}

	var doubtful, withNewVersion []item
	for i, it := range items {
		// Sending an obsolete change again would undo the later one.
		obsolete := i < replaced[it.document]
		switch r := results[i]; {
		case it.achieved(r) && r.FailureStore == "used":
			w.divert(it)
		case it.achieved(r):
			w.succeeded(&it)
		case it.purpose != deliver:
			w.followUpFailed(it, r)
		case r.Error.conflict() && it.action == actionCreate:
			w.foundTaken(it)
		case r.Error.conflict() && it.versioned():
			if w.foundNewer(&it, r) && !obsolete {
				withNewVersion = append(withNewVersion, w.bulk.encodeAgain(it))
			}
		case r.Error.says(noTimestamp) && !w.bulk.addTimestamp:
			w.startAddingTimestamps(it)
		case r.Error.is(syntaxErrors...) && len(items) > 1:
			// OpenSearch gives one document's syntax error to all that share its ingest pipeline.
			if !obsolete {
				doubtful = append(doubtful, it)
			}
		case r.Status == http.StatusBadRequest && working[it.target] && !r.Error.is("index_closed_exception"):
			// The index has just taken another document, which clears it.
			w.outcomes.Reject(it.event, w.describe(it, r).Error())
		case !obsolete:
			w.refused(it, r)
		}
	}
	for half := range slices.Chunk(doubtful, max(1, (len(doubtful)+1)/2)) {
		w.sendAll(half)
	}
	w.sendAll(withNewVersion)
}

// achieved reports whether the server has done what the item asks.
func (it *item) achieved(r result) bool {
	return !r.failed() || it.action == actionDelete && r.absent()
}

func (w *write) succeeded(it *item) {
	switch it.purpose {
	case replaceFirst:
		w.sink.replaced.Add(1)
	case removeCopy:
		w.sink.removedCopies.Add(1)
	case deliver:
		w.stored++
		w.noteFlaws(it)
		if w.sink.changes() {
			w.noteApplied(it)
		} else if it.writtenTo != it.index && !w.sink.AutoID {
			w.repeated = append(w.repeated, repeat{item: *it})
		}
	}
}

// refused handles a failure that nothing in its own reply has pinned on the event.
func (w *write) refused(it item, r result) {
	cause := w.describe(it, r)
	switch {
	case r.busy():
		w.retry(it, cause)
	case r.temporary():
		w.postpone(it, cause)
	case r.Error.is(mappingConflicts...):
		w.outcomes.Reject(it.event, cause.Error())
	case r.Error.is(documentErrors...), r.Error.is(syntaxErrors...):
		w.suspect(it, cause, 0)
	default:
		w.suspect(it, cause, w.sink.MaxWait)
	}
}

// followUpFailed handles an item that was to complete a delivery.
func (w *write) followUpFailed(it item, r result) {
	switch {
	case r.busy():
		w.retry(it, w.describe(it, r))
	case it.purpose == recordChange:
		if !r.Error.conflict() { // or else a later change is on record
			w.postpone(it, w.sink.aboutChangesIndex(errors.New(r.describe(fmt.Sprintf("%q", it.index)))))
		}
	case r.temporary():
		w.postpone(it, w.describe(it, r))
	case it.purpose == replaceFirst: // the index is read-only, or the user may only create
		w.sink.repeats.Add(1)
	default:
		w.sink.env.Log.Warn("an event has a document from before a rollover and one from after, which cannot be deleted",
			"error", w.describe(it, r))
	}
}

func (w *write) describe(it item, r result) error {
	return errors.New(r.describe(w.sink.quote(it.index)))
}

func (w *write) startAddingTimestamps(it item) {
	w.sink.addTimestamp.Store(true)
	w.retry(it, fmt.Errorf("index %s is a data stream, so @timestamp is added from now on; data_stream = true does that from the start",
		w.sink.quote(it.index)))
}

// divert counts a document that a data stream has refused, and put in its failure store. The reply gives no reason.
func (w *write) divert(it item) {
	if !w.bulk.addTimestamp && !bytes.Contains(w.bulk.bytes(it.source), []byte(`"`+format.TimestampField+`"`)) {
		w.startAddingTimestamps(it)
		return
	}
	w.diverted++
}

// reportFailureStore fails the sink's health while a failure store gets all that is written.
func (w *write) reportFailureStore() {
	const activity = "indexing"
	const advice = "search the data stream's ::failures for the reasons"
	if w.diverted > 0 {
		w.sink.failureStore.Add(int64(w.diverted))
		w.sink.env.Log.Warn("a data stream refused documents, and put them in its failure store; "+advice, "events", w.diverted)
	}
	switch {
	case w.stored > 0:
		w.sink.env.Health.Report(activity, nil)
	case w.diverted > 0:
		w.sink.env.Health.Report(activity, errors.New("every document of the last batch went to a failure store; "+advice))
	}
}
