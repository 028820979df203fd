package journal

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// The flags that start a bookmark.
const (
	bookmarkDeleted = 1 << iota
	bookmarkSuspect
)

// The flags that start an event.
const (
	eventNoBody      = 1 << iota
	eventSameHeaders // as the event before it
	eventNearID      // a distance from the id before it, in place of 16 bytes
)

func appendBytes[T string | []byte](buf []byte, value T) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(value))), value...)
}

func appendBookmarks(buf []byte, bookmarks []transaction.Bookmark) []byte {
	buf = binary.AppendUvarint(buf, uint64(len(bookmarks)))
	for _, b := range bookmarks {
		var flags byte
		if b.Value == nil {
			flags |= bookmarkDeleted
		}
		if b.Suspect {
			flags |= bookmarkSuspect
		}
		buf = appendBytes(appendBytes(append(buf, flags), b.Key), b.Value)
	}
	return buf
}

// encodeState returns a checkpoint or a settle record.
func encodeState(k kind, s *state) []byte {
	buf := appendBookmarks(startRecord(nil), s.list(""))
	buf = binary.AppendUvarint(buf, uint64(len(s.settled)))
	for _, r := range s.settled {
		buf = binary.AppendUvarint(binary.AppendUvarint(buf, r.From), r.Len())
	}
	return finishRecord(buf, k, 0)
}

// encodePut returns a put record, built in buf.
func encodePut(buf []byte, put transaction.Put, now time.Time) (record []byte, events int) {
	buf = le.AppendUint64(appendBookmarks(startRecord(buf), put.Bookmarks), uint64(now.UnixMilli()))
	for _, b := range put.Batches {
		events += b.Len()
		for i := range b.Len() {
			buf = appendEvent(buf, b, i)
		}
	}
	return finishRecord(buf, kindPut, events), events
}

func appendEvent(buf []byte, b *pipeline.Batch, i int) []byte {
	e := b.At(i)
	flags := len(buf)
	id := e.ID()
	body := e.Body()
	buf = append(buf, 0)

	last := b.At(max(i-1, 0)).ID()
	if i > 0 && [8]byte(id[:8]) == [8]byte(last[:8]) {
		buf[flags] |= eventNearID
		buf = binary.AppendUvarint(buf, binary.BigEndian.Uint64(id[8:])-binary.BigEndian.Uint64(last[8:]))
	} else {
		buf = append(buf, id[:]...)
	}

	if body == nil {
		buf[flags] |= eventNoBody
	} else {
		buf = appendBytes(buf, body)
	}

	if i > 0 && e.SharesHeaders(b.At(i-1)) {
		buf[flags] |= eventSameHeaders
		return buf
	}
	buf = binary.AppendUvarint(buf, uint64(e.HeaderCount()))
	for name, value := range e.Headers() {
		buf = appendBytes(appendBytes(buf, name), value)
	}
	return buf
}

// decoder reads a payload. After its first failure it yields zeros.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.rest = nil
		d.failed = true
		return make([]byte, min(n, 16))
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) uvarint() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.rest = nil
		d.failed = true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) bytes() []byte { return d.take(d.uvarint()) }

func (d *decoder) err() error {
	if d.failed {
		return errDamaged
	}
	return nil
}

func (d *decoder) bookmarks() (bookmarks []transaction.Bookmark) {
	for n := d.uvarint(); n > 0 && !d.failed; n-- {
		flags := d.take(1)[0]
		b := transaction.Bookmark{Key: string(d.bytes()), Value: bytes.Clone(d.bytes()), Suspect: flags&bookmarkSuspect != 0}
		if flags&bookmarkDeleted != 0 {
			b.Value = nil
		}
		bookmarks = append(bookmarks, b)
	}
	return bookmarks
}

// decodeState returns what any kind of record does to the state.
func decodeState(k kind, payload []byte) (settled []queue.Range, bookmarks []transaction.Bookmark, err error) {
	d := decoder{rest: payload}
	bookmarks = d.bookmarks()
	if k != kindPut {
		for n := d.uvarint(); n > 0 && !d.failed; n-- {
			from := d.uvarint()
			settled = append(settled, queue.Range{From: from, To: from + d.uvarint()})
		}
	}
	return settled, bookmarks, d.err()
}

func decodePut(payload []byte, events uint64) (*pipeline.Batch, time.Time, error) {
	d := decoder{rest: payload}
	d.bookmarks()
	put := time.UnixMilli(int64(le.Uint64(d.take(8))))

	b := batches.NewFor(pipeline.Size{Events: int(min(events, uint64(len(payload)))), Bytes: int64(len(payload))})
	var id pipeline.ID
	for i := 0; uint64(i) < events && !d.failed; i++ {
		flags := d.take(1)[0]
		if flags&eventNearID != 0 {
			id = id.At(int64(d.uvarint()))
		} else {
			id = pipeline.ID(d.take(16))
		}
		var body []byte
		if flags&eventNoBody == 0 {
			body = d.bytes()
		}
		e := b.Add(body)
		e.SetID(id)
		if flags&eventSameHeaders != 0 {
			e.CopyHeaders(b.At(max(i-1, 0)))
			continue
		}
		for n := d.uvarint(); n > 0 && !d.failed; n-- {
			e.SetHeader(string(d.bytes()), d.bytes())
		}
	}
	return b, put, d.err()
}
