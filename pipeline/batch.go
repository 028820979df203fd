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
	parent   int32 // of an event that is being emitted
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

	shared   span        // the headers that added events start with
	editing  int         // who alone owns the end of headers: 1 + an event, -1 - added for shared, or 0 for nobody
	index    headerIndex // of the headers that editing owns
	base     ID          // of the unique ids
	added    int64
	channels []string
	learning bool // channels grows with each new name

	emitted int            // events past Len, which Apply has yet to place
	reasons map[int]string // why events failed, by index
	edited  bool
	marked  bool       // some event is failed or rerouted
	places  []int32    // where the events that When chose stood
	spare   [2][]entry // Apply's scratch space

	divisible func(Event) bool // the running step's [Step.Divisible]
	partLimit int              // the memory past which it should stop

	pool *sync.Pool // where Release puts it; nil if nowhere
}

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
	b.added++
	b.events = append(b.events, entry{})
	e := &b.events[len(b.events)-1]
	e.id.setAt(&b.base, b.added)
	e.body, e.headers = b.storeBody(body), b.shared
	return Event{b, len(b.events) - 1}
}

// AddCopy appends a copy of an event, with its id and headers.
func (b *Batch) AddCopy(e Event) Event {
	b.Append(e.b, e.i, e.i+1)
	return Event{b, len(b.events) - 1}
}

// Share gives a header to every event that is added from now on. It is stored once.
func (b *Batch) Share(name string, value []byte) {
	owner := -1 - int(b.added) // an event that is added refers to shared, which then needs a new copy
	if b.editing != owner {
		b.shared = b.copyHeaders(b.shared)
		b.editing = owner
	}
	b.shared = b.withHeader(b.shared, name, value)
}

// Append copies events from up to to of src onto the end of b, with their ids and headers.
func (b *Batch) Append(src *Batch, from, to int) {
	first := len(b.events)
	b.events = append(b.events, src.events[from:to]...)
	added := b.events[first:]
	b.editing = 0

	// Bodies that lie side by side are copied as one run.
	var run span
	for i := range added {
		e := &added[i]
		e.required, e.optional, e.marks = 0, 0, 0
		if e.body.len == missingBody {
			continue
		}
		if e.body.off != run.off+run.len {
			b.store(src.bytes(run))
			run = span{off: e.body.off}
		}
		e.body.off = uint32(len(b.data)) + run.len
		run.len += e.body.len
	}
	b.store(src.bytes(run))

	var last, lastCopy span
	for i := range added {
		e := &added[i]
		if e.headers != last {
			last, lastCopy = e.headers, b.importHeaders(src, e.headers, last, lastCopy)
		}
		e.headers = lastCopy
	}
}

// View returns a batch of the events that keep accepts, without copying their bytes. It is valid until b is
// released. Editing it leaves b alone.
func (b *Batch) View(keep func(Event) bool) *Batch {
	v := pooled(&views)
	v.data, v.headers = slices.Clip(b.data), slices.Clip(b.headers)
	v.channels, v.learning = b.channels, false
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
	if len(bytes) > cap(b.data)-len(b.data) {
		b.data = slices.Grow(b.data, max(len(bytes), min(len(b.data), maxPooledData))) // append would leave more garbage
	}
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
