package elasticsearch

import (
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// maxPooledBytes keeps one huge batch from pinning its memory for good.
const maxPooledBytes = 32 << 20

// item is a part of a bulk request: an action line and, unless it deletes, a document line.
type item struct {
	target
	place
	purpose  purpose
	event    int         // index in the batch
	lines    span        // all of it
	id       span        // as a JSON string; empty if the server makes it
	source   span        // the document line
	document documentKey // with event ids, only the id is set
	round    int
	flaws    format.Flaws
	// writtenTo is the index that the server chose, which differs from the target's for an alias or a data stream.
	writtenTo string
}

type target struct {
	index  string
	action action
}

// purpose is what an item does for its event.
type purpose uint8

const (
	deliver      purpose = iota
	replaceFirst         // the document of an earlier delivery
	removeCopy           // that a delivery after a rollover has made
	recordChange         // in the index changes_index
)

// span is a place in bulk.lines.
type span struct{ from, to int }

func (it *item) size() int { return it.lines.to - it.lines.from }

// bulk is a batch encoded for the bulk API.
type bulk struct {
	sink         *sink
	addTimestamp bool // documents that lack @timestamp get one
	lines        []byte
	items        []item

	names        indexNames
	encoder      format.DocumentEncoder
	mergeEncoder format.DocumentEncoder
	upsert       []byte
	gathered     []byte
	id           []byte
}

var bulks = sync.Pool{New: func() any { return new(bulk) }}

func newBulk(s *sink, addTimestamp bool) (*bulk, error) {
	encoder, err := s.newEncoder(addTimestamp)
	if err != nil {
		return nil, err
	}
	mergeEncoder, err := s.newMergeEncoder(addTimestamp)
	if err != nil {
		return nil, err
	}
	b := bulks.Get().(*bulk)
	b.sink = s
	b.addTimestamp = addTimestamp
	b.encoder = encoder
	b.mergeEncoder = mergeEncoder
	b.lines = b.lines[:0]
	b.items = b.items[:0]
	b.names.reset(&s.indexing)
	return b, nil
}

func (b *bulk) release() {
	if cap(b.lines) <= maxPooledBytes {
		bulks.Put(b)
	}
}

func (b *bulk) bytes(s span) []byte { return b.lines[s.from:s.to] }

// add encodes an event, or says why it can never be delivered.
func (b *bulk) add(e pipeline.Event) (err error) {
	it := item{event: e.Index()}
	if it.index, err = b.names.of(e); err != nil {
		return err
	}
	if it.action, err = b.sink.actionOf(e); err != nil {
		return err
	}
	if err = b.identify(&it, e); err != nil {
		return err
	}
	if it.place, err = b.sink.placeOf(e); err != nil {
		return err
	}
	lines := it.appendAction(b.lines, b.id)
	if it.action != actionDelete {
		if lines, err = b.appendSource(lines, e, it.action); err != nil {
			return err
		}
		lines = append(lines, '\n')
		it.flaws = b.encoder.Flaws()
	}
	it.end(lines)
	b.lines = lines
	b.items = append(b.items, it)
	return nil
}

// appendSource adds the document line. An update gives a time to a document that it creates, but does not move the
// time of one that exists.
func (b *bulk) appendSource(dst []byte, e pipeline.Event, chosen action) (_ []byte, err error) {
	if chosen != actionUpdate {
		return b.encoder.AppendRecord(dst, e)
	}
	if b.upsert, err = b.encoder.AppendRecord(b.upsert[:0], e); err != nil {
		return nil, err
	}
	dst = append(dst, `{"doc":`...)
	start := len(dst)
	if dst, err = b.mergeEncoder.AppendRecord(dst, e); err != nil {
		return nil, err
	}
	if len(dst)-start == len(b.upsert) {
		return append(dst, `,"doc_as_upsert":true}`...), nil
	}
	dst = append(dst, `,"upsert":`...)
	dst = append(dst, b.upsert...)
	return append(dst, '}'), nil
}

// identify leaves the document's id in b.id.
func (b *bulk) identify(it *item, e pipeline.Event) error {
	b.id = b.id[:0]
	switch {
	case b.sink.ordered():
		id, err := b.sink.idOf(e)
		if err != nil {
			return err
		}
		it.document = keyOf(it.index, id)
		b.id = jsonscan.AppendQuote(b.id, id)
	case !b.sink.AutoID:
		b.id = append(b.id, '"')
		b.id = e.ID().Append(b.id)
		it.document.id = xxh3.Hash128(b.id[1:])
		b.id = append(b.id, '"')
	}
	return nil
}

// encode adds the lines of an item that was derived from another, and returns it with its new place.
func (b *bulk) encode(it item, id, source []byte) item {
	b.lines = it.appendAction(b.lines, id)
	if it.action != actionDelete {
		b.lines = append(b.lines, source...)
	}
	it.end(b.lines)
	return it
}

// encodeAgain is encode for an item that keeps its id and document.
func (b *bulk) encodeAgain(it item) item { return b.encode(it, b.bytes(it.id), b.bytes(it.source)) }

// appendAction starts the item's lines at the end of dst.
func (it *item) appendAction(dst, id []byte) []byte {
	it.lines.from = len(dst)
	dst = append(dst, `{"`...)
	dst = append(dst, it.action...)
	dst = append(dst, `":{"_index":"`...)
	dst = append(dst, it.index...) // a valid name needs no escapes
	dst = append(dst, '"')
	if len(id) > 0 {
		dst = append(dst, `,"_id":`...)
		it.id = span{len(dst), len(dst) + len(id)}
		dst = append(dst, id...)
	}
	if it.versioned() {
		dst = append(dst, `,"version_type":"external_gte","version":`...)
		dst = strconv.AppendInt(dst, it.version, 10)
	}
	if it.action == actionUpdate {
		dst = append(dst, `,"retry_on_conflict":3`...)
	}
	if it.purpose == recordChange {
		dst = append(dst, `,"pipeline":"_none"`...)
	}
	dst = append(dst, "}}\n"...)
	it.source.from = len(dst)
	return dst
}

// end says that the item's lines reach to the end of these.
func (it *item) end(lines []byte) {
	it.source.to = len(lines)
	it.lines.to = len(lines)
}

// versioned reports whether the server compares the item's version with the document's.
func (it *item) versioned() bool { return it.version != none && it.action.replaces() }

// request returns the body of a request for items. It is valid until the next call.
func (b *bulk) request(items []item) []byte {
	end := items[0].lines.from
	for i := range items {
		if items[i].lines.from != end {
			return b.gather(items)
		}
		end = items[i].lines.to
	}
	return b.lines[items[0].lines.from:end]
}

func (b *bulk) gather(items []item) []byte {
	b.gathered = b.gathered[:0]
	for i := range items {
		b.gathered = append(b.gathered, b.bytes(items[i].lines)...)
	}
	return b.gathered
}
