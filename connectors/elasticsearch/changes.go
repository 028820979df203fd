package elasticsearch

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline"
)

// A document's version says how recent its last change was, so that the server itself refuses an older one. That
// leaves three gaps: a deleted document's version is forgotten after a minute, an update or a create cannot set one,
// and a Kafka offset orders changes only within one log. For those the sink keeps a record of each document's last
// change in an index of its own, and consults it for the changes that may be late.

const (
	// none stands for a version, position or stamp that is missing.
	none = -1
	// lateAfter is the age at which a change may have been overtaken by another agent's delete that the server has
	// forgotten. It is half of the default for gc_deletes.
	lateAfter = 30 * time.Second
	// clockAllowance is how far ahead of this agent's clock a stamp may lie, and still be believed.
	clockAllowance = time.Second
	// Stamps of arrival lie between these, from 2006 to 2116, which is far above any counter.
	lowestStamp  = 1 << 60
	highestStamp = 1 << 62
	// firstOfLaterEpochs is the lowest position that holds a leader epoch, which only a record's own id can give.
	firstOfLaterEpochs = 1 << 44
	// maxGets bounds the changes that are looked up in one request.
	maxGets = 1000
)

// place is where a change stands among those to its document.
type place struct {
	// version is the event's own if own is set, and otherwise its arrival.
	version int64
	own     bool
	arrival int64
	// position is that of a Kafka record in its log, with version_header = "offset".
	position int64
}

// changeRecord is the source of a document in the index changes_index. Its version is the change's.
type changeRecord struct {
	Event    string `json:"event"`
	Action   action `json:"action"`
	Position int64  `json:"position"`
}

// follows reports whether the recorded change comes later in the same log than the event with this id and position.
func (r changeRecord) follows(id pipeline.ID, position int64) bool {
	recorded, err := pipeline.ParseID([]byte(r.Event))
	if err != nil || position == none || r.Position <= position || [8]byte(recorded[:8]) != [8]byte(id[:8]) {
		return false
	}
	// Ids that came from another agent outlive the topic, but then they do not grow with its offsets.
	grows := int64(binary.BigEndian.Uint64(recorded[8:])-binary.BigEndian.Uint64(id[8:])) > 0
	return grows || r.Position >= firstOfLaterEpochs
}

// recordID returns the id of a document's record, as a JSON string.
func recordID(key documentKey) []byte {
	return fmt.Appendf(nil, `"%x%x"`, key.index.Bytes(), key.id.Bytes())
}

func (s *sink) aboutChangesIndex(err error) error {
	return fmt.Errorf("the order of changes is kept in the index %q, on which the user needs the privileges create_index, read and write; "+
		"see the key changes_index: %w", s.ChangesIndex, err)
}

// outdates reports whether a stored version is that of a change after this one. A stamp that lies in the future was
// made by a wrong clock, and proves nothing except against another such stamp.
func (s *sink) outdates(stored int64, p place) bool {
	if p.version == none || stored <= p.version {
		return false
	}
	if p.own { // a counter cannot be compared with a stamp
		return p.version >= lowestStamp || stored < lowestStamp || stored > highestStamp
	}
	present := time.Now().Add(clockAllowance).UnixNano()
	if p.version > present {
		return stored <= s.newest.Load()
	}
	return stored <= present
}

// dropStale returns the changes that no later one is known to have overtaken.
func (w *write) dropStale(items []item) []item {
	newest := w.sink.newest.Load()
	horizon := max(newest, time.Now().Add(-lateAfter).UnixNano())
	var late []*item
	for i := range items {
		it := &items[i]
		if it.own || it.position != none || it.arrival != none && it.arrival < horizon {
			late = append(late, it)
		}
		newest = max(newest, it.arrival)
	}
	w.sink.newest.Store(newest)
	if w.sink.ChangesIndex == "" || len(late) == 0 {
		return items
	}

	stale := map[int]bool{}
	rejectedBefore := len(w.outcomes.Rejected)
	for part := range slices.Chunk(late, maxGets) {
		if w.halted == nil {
			w.halted = w.lookUpChanges(part, stale)
		}
	}
	rejected := len(w.outcomes.Rejected) - rejectedBefore
	w.discard(len(stale) - rejected)
	return slices.DeleteFunc(items, func(it item) bool { return stale[it.event] })
}

// getResult is the server's answer on one document of a multi-get.
type getResult struct {
	Found   bool         `json:"found"`
	Version int64        `json:"_version"`
	Source  changeRecord `json:"_source"`
	Error   *problem     `json:"error"`
}

// lookUpChanges notes in stale the events whose documents have had a later change.
func (w *write) lookUpChanges(items []*item, stale map[int]bool) error {
	var askedFor []*item
	body := []byte(`{"docs":[`)
	for _, it := range items {
		body = fmt.Appendf(body, `{"_index":"%s","_id":%s},`, w.sink.ChangesIndex, recordID(it.document))
		askedFor = append(askedFor, it)
		if !it.versioned() { // so the server will not compare
			body = fmt.Appendf(body, `{"_index":"%s","_id":%s,"_source":false},`, it.index, w.bulk.bytes(it.id))
			askedFor = append(askedFor, it)
		}
	}
	body = append(body[:len(body)-1], "]}"...)

	var answer struct {
		Docs []getResult `json:"docs"`
	}
	params := url.Values{"filter_path": {"docs.found,docs._version,docs._source,docs.error.type,docs.error.reason"}}
	if err := w.sink.ask(w.ctx, http.MethodPost, "/_mget", params, body, &answer); statusOf(err) == http.StatusForbidden {
		return w.sink.aboutChangesIndex(err)
	} else if err != nil {
		return err
	}
	if len(answer.Docs) != len(askedFor) {
		return fmt.Errorf("the reply has %d documents for the %d that were asked for", len(answer.Docs), len(askedFor))
	}

	for i, doc := range answer.Docs {
		it := askedFor[i]
		isRecord := i == 0 || askedFor[i-1] != it
		switch {
		case doc.Found:
			if w.sink.outdates(doc.Version, it.place) || doc.Source.follows(w.batch.At(it.event).ID(), it.position) {
				stale[it.event] = true
			}
			if isRecord && stale[it.event] && it.action == actionUpdate {
				w.rejectIfUncovered(it, doc, answer.Docs[i+1])
			}
		case doc.Error == nil, doc.Error.is("index_not_found_exception"):
		case isRecord:
			return w.sink.aboutChangesIndex(errors.New(pipeline.Private(doc.Error.String())))
		case doc.Error.is("illegal_argument_exception"): // an alias of several indexes has no single document to get
		case !stale[it.event]:
			cause := fmt.Errorf("index %s cannot be read: %s", w.sink.quote(it.index), pipeline.Private(doc.Error.String()))
			if doc.Error.is(shardErrors...) {
				w.postpone(*it, cause)
			} else {
				w.suspect(*it, cause, w.sink.MaxWait)
			}
		}
	}
	return nil
}

// rejectIfUncovered rejects a stale merge whose document's last change is another merge. Unlike a replacement or a
// delete, that one may have left this one's fields alone.
func (w *write) rejectIfUncovered(it *item, record, document getResult) {
	replaced := record.Source.Action.replaces() || record.Source.Action == actionCreate || document.Version > record.Version
	if replaced || record.Source.Event == w.batch.At(it.event).ID().String() {
		return
	}
	w.outcomes.Reject(it.event, "a later merge has changed the document, and this one could undo it; "+
		"unless it was applied before a restart, send the fields that are still wanted as a new event")
}

// foundNewer handles a change whose document has a higher version. It reports whether the change must be sent again,
// with the version that it has now been given.
func (w *write) foundNewer(it *item, r result) (again bool) {
	switch stored := r.storedVersion(); {
	case stored <= it.version, w.sink.outdates(stored, it.place):
		w.discard(1)
	case it.own:
		cause := fmt.Errorf("a document of index %s has a time for its version, as it gets without version_header; "+
			"remove that key, or write to a new index", w.sink.quote(it.index))
		w.suspect(*it, cause, w.sink.MaxWait)
	default:
		it.version = stored
		return true
	}
	return false
}

// discard counts stale changes.
func (w *write) discard(changes int) {
	if changes > 0 {
		w.sink.repeats.Add(int64(changes))
		w.sink.env.Log.Info("changes were left out, since their documents have had later ones")
	}
}

// noteApplied remembers a change that the document's version does not tell all about.
func (w *write) noteApplied(it *item) {
	if it.position != none || it.version != none && it.action != actionIndex {
		w.applied[it.document] = *it
	} else {
		delete(w.applied, it.document)
	}
}

// recordChanges returns the items that put the applied changes on record. A change is not delivered until it is.
func (w *write) recordChanges() (records []item) {
	if w.sink.ChangesIndex == "" {
		return nil
	}
	now := time.Now().UnixMilli()
	for _, change := range slices.SortedFunc(maps.Values(w.applied), func(a, b item) int { return cmp.Compare(a.event, b.event) }) {
		id := recordID(change.document)
		record := item{
			target:   target{w.sink.ChangesIndex, actionIndex},
			place:    change.place,
			purpose:  recordChange,
			event:    change.event,
			document: documentKey{id: xxh3.Hash128(id[1 : len(id)-1])},
		}
		source := fmt.Appendf(nil, `{"event":"%s","action":"%s","position":%d,"time":%d}`+"\n",
			w.batch.At(change.event).ID(), change.action, change.position, now)
		records = append(records, w.bulk.encode(record, id, source))
	}
	return records
}
