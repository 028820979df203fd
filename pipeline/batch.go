package pipeline

import (
	"iter"
	"math"
	"slices"
	"sync"
)

// Limits that hold for every component.
const (
	// MaxEventBytes bounds the event size that a source may be configured to accept.
	MaxEventBytes = 128 << 20
	// MaxHeaders bounds an event's headers. Setting one more fails the event.
	MaxHeaders = 1024
	// MaxChannels bounds the channels of one source.
	MaxChannels = 64
)

const (
	maxBatchData    = 1 << 30 // edits past this fail their event, well before offsets could overflow
	maxBatchHeaders = 1 << 24
	maxPooledData   = 16 << 20 // one huge batch must not pin its memory for good
	missingBody     = math.MaxUint32
)

// span is a range of Batch.data or of Batch.headers.
type span struct{ off, len uint32 }

type header struct{ name, value span }

// entry is an event's place in the index. Bytes are only ever appended to a batch, so a copy of an
// entry keeps showing the event as it was.
type entry struct {
	id       ID
	body     span // len is missingBody for a tombstone
	headers  span
	required uint64 // bits index Batch.channels
	optional uint64
	from     int32 // during Apply: the index of the event that this one is, or came from
	marks    mark
}

type mark uint8

const (
	dropped mark = 1 << iota
	failed
	rerouted
)

// Batch is the unit of work: a sequence of events in flat, pooled memory.
// It is not safe to edit a batch while another goroutine uses it.
type Batch struct {
	data    []byte
	headers []header
	events  []entry

	shared   span // the headers that added events start with
	editing  int  // 1 + the event that alone owns the end of headers, or 0
	nextID   ID
	channels []string
	learning bool // channels grows with each new name

	emitted int            // events past Len, which Apply has yet to place
	reasons map[int]string // why events failed, by index
	edited  bool
	spare   [2][]entry // Apply's scratch space

	view   bool // data and headers belong to another batch
	pinned bool
}

var batches, views = newPool(), newPool()

func newPool() *sync.Pool { return &sync.Pool{New: func() any { return new(Batch) }} }

// NewBatch returns an empty batch.
func NewBatch() *Batch {
	b := batches.Get().(*Batch)
	b.nextID, b.learning = RandomID(), true
	return b
}

// Release recycles the batch. Only its owner may call it, and nothing read from it may be used afterwards.
// A batch that is never released is simply collected.
func (b *Batch) Release() {
	switch {
	case b.pinned || cap(b.data) > maxPooledData:
	case b.view:
		*b = Batch{events: b.events[:0]}
		views.Put(b)
	default:
		*b = Batch{data: b.data[:0], headers: b.headers[:0], events: b.events[:0], spare: b.spare}
		batches.Put(b)
	}
}

// Pin makes Release do nothing, for a borrower that cannot tell when it will stop reading.
func (b *Batch) Pin() { b.pinned = true }

// Len returns the number of events.
func (b *Batch) Len() int { return len(b.events) - b.emitted }

// At returns event i.
func (b *Batch) At(i int) Event { return Event{b, i} }

// All yields the events in order.
func (b *Batch) All() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for i := range b.Len() {
			if !yield(Event{b, i}) {
				return
			}
		}
	}
}

// Size measures the batch, in time linear in its events.
func (b *Batch) Size() Size { return b.Fit(0, Size{math.MaxInt, math.MaxInt64}) }

// Fit measures the longest run of events that starts at from and stays within limit.
func (b *Batch) Fit(from int, limit Size) (fit Size) {
	var headers span
	var headerBytes int64
	for i := from; i < b.Len() && fit.Events < limit.Events; i++ {
		e := &b.events[i]
		if e.headers != headers {
			headers, headerBytes = e.headers, b.headerBytes(e.headers)
		}
		bytes := fit.Bytes + headerBytes + e.bodyBytes()
		if bytes > limit.Bytes {
			break
		}
		fit = Size{fit.Events + 1, bytes}
	}
	return fit
}

// Full reports, in constant time, whether a batch that is being filled has about reached limit.
func (b *Batch) Full(limit Size) bool {
	return len(b.events) >= limit.Events || int64(len(b.data)) >= limit.Bytes
}

// Add appends an event with a copy of body, the shared headers and a unique id. A nil body is missing, as in a
// Kafka tombstone; an empty slice is an empty body.
func (b *Batch) Add(body []byte) Event {
	b.nextID = b.nextID.At(1)
	b.events = append(b.events, entry{id: b.nextID, body: b.storeBody(body), headers: b.shared})
	return Event{b, len(b.events) - 1}
}

// AddCopy appends a copy of an event, with its id and headers.
func (b *Batch) AddCopy(e Event) Event {
	b.Append(e.b, e.i, e.i+1)
	return Event{b, len(b.events) - 1}
}

// Share gives a header to every event that is added from now on. It is stored once.
func (b *Batch) Share(name string, value []byte) {
	b.shared = b.withHeader(b.copyHeaders(b.shared), name, value)
	b.editing = 0
}

// Append copies events from up to to of src onto the end of b, with their ids and headers.
func (b *Batch) Append(src *Batch, from, to int) {
	b.events = slices.Grow(b.events, to-from)
	b.editing = 0
	var last, lastCopy span
	for i := from; i < to; i++ {
		e := &src.events[i]
		if e.headers != last {
			last, lastCopy = e.headers, b.importHeaders(src, e.headers, last, lastCopy)
		}
		b.events = append(b.events, entry{id: e.id, body: b.storeBody(src.body(e)), headers: lastCopy})
	}
}

// Grow makes room for events of the given size, so that adding them does not reallocate.
func (b *Batch) Grow(size Size) {
	b.events = slices.Grow(b.events, size.Events)
	b.data = slices.Grow(b.data, int(size.Bytes))
}

// View returns a batch of the events that keep accepts, without copying their bytes. It is valid until b is
// released. Editing it leaves b alone.
func (b *Batch) View(keep func(Event) bool) *Batch {
	v := views.Get().(*Batch)
	v.data, v.headers, v.view = slices.Clip(b.data), slices.Clip(b.headers), true
	v.nextID, v.channels = RandomID(), b.channels
	for i := range b.Len() {
		if keep(Event{b, i}) {
			v.events = append(v.events, b.events[i])
		}
	}
	return v
}

func (b *Batch) store(bytes []byte) span {
	if len(b.data)+len(bytes) >= math.MaxInt32 {
		panic("pipeline: a batch grew past 2 GiB")
	}
	s := span{uint32(len(b.data)), uint32(len(bytes))}
	b.data = append(b.data, bytes...)
	return s
}

func (b *Batch) storeBody(body []byte) span {
	if body == nil {
		return span{len: missingBody}
	}
	return b.store(body)
}

// bytes never returns nil, which would mean missing.
func (b *Batch) bytes(s span) []byte {
	if s.len == 0 {
		return []byte{}
	}
	end := s.off + s.len
	return b.data[s.off:end:end]
}

func (b *Batch) body(e *entry) []byte {
	if e.body.len == missingBody {
		return nil
	}
	return b.bytes(e.body)
}

func (e *entry) bodyBytes() int64 {
	if e.body.len == missingBody {
		return 0
	}
	return int64(e.body.len)
}
