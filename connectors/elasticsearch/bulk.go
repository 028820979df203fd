package elasticsearch

import (
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline"
)

// maxPooledBytes keeps one huge batch from pinning its memory for good.
const maxPooledBytes = 32 << 20

// item is one event's part of a bulk request: an action line and, unless it deletes, a document line.
type item struct {
	target
	event    int         // index in the batch
	from, to int         // place in bulk.lines
	document documentKey // with event ids, only the id is set
	round    int
}

type target struct {
	index  string
	action action
}

func (it item) size() int { return it.to - it.from }

// bulk is a batch encoded for the bulk API.
type bulk struct {
	sink  *sink
	stamp bool // documents that lack @timestamp get one
	lines []byte
	items []item

	names    indexNames
	scanner  scanner
	gathered []byte
}

var bulks = sync.Pool{New: func() any { return new(bulk) }}

func newBulk(s *sink, stamp bool) *bulk {
	b := bulks.Get().(*bulk)
	b.sink, b.stamp, b.lines, b.items = s, stamp, b.lines[:0], b.items[:0]
	b.names.reset(&s.indexing)
	return b
}

func (b *bulk) release() {
	if cap(b.lines) <= maxPooledBytes {
		bulks.Put(b)
	}
}

// add encodes an event, or says why it can never be delivered.
func (b *bulk) add(e pipeline.Event) (err error) {
	it := item{event: e.Index(), from: len(b.lines)}
	if it.index, err = b.names.of(e); err != nil {
		return err
	}
	if it.action, err = b.sink.actionOf(e); err != nil {
		return err
	}
	lines, err := b.appendAction(b.lines, &it, e)
	if err != nil {
		return err
	}
	if it.action == actionUpdate {
		lines = append(lines, `{"doc_as_upsert":true,"doc":`...)
	}
	if it.action != actionDelete {
		if lines, err = b.sink.appendDocument(lines, e, &b.scanner, b.stamp); err != nil {
			return err
		}
		if it.action == actionUpdate {
			lines = append(lines, '}')
		}
		lines = append(lines, '\n')
	}
	it.to = len(lines)
	b.lines, b.items = lines, append(b.items, it)
	return nil
}

func (b *bulk) appendAction(dst []byte, it *item, e pipeline.Event) ([]byte, error) {
	s := b.sink
	dst = append(append(append(dst, `{"`...), it.action...), `":{"_index":"`...)
	dst = append(append(dst, it.index...), '"') // a valid name needs no escapes
	switch {
	case s.ordered():
		id, err := s.idOf(e)
		if err != nil {
			return nil, err
		}
		it.document = keyOf(it.index, id)
		dst = appendString(append(dst, `,"_id":`...), id)
	case !s.AutoID:
		dst = append(dst, `,"_id":"`...)
		start := len(dst)
		dst = e.ID().Append(dst)
		it.document.id = xxh3.Hash128(dst[start:])
		dst = append(dst, '"')
	}
	if s.VersionHeader != "" {
		version, err := s.versionOf(e)
		if err != nil {
			return nil, err
		}
		dst = strconv.AppendUint(append(dst, `,"version_type":"external","version":`...), version, 10)
	}
	if it.action == actionUpdate {
		dst = append(dst, `,"retry_on_conflict":3`...)
	}
	return append(dst, "}}\n"...), nil
}

// request returns the body of a request for items. It is valid until the next call.
func (b *bulk) request(items []item) []byte {
	end := items[0].from
	for _, it := range items {
		if it.from != end {
			return b.gather(items)
		}
		end = it.to
	}
	return b.lines[items[0].from:end]
}

func (b *bulk) gather(items []item) []byte {
	b.gathered = b.gathered[:0]
	for _, it := range items {
		b.gathered = append(b.gathered, b.lines[it.from:it.to]...)
	}
	return b.gathered
}
