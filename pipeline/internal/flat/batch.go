package flat

import (
	"math"
	"slices"
	"sync"
)

// The limits that package pipeline documents.
const (
	MaxHeaders  = 1024
	MaxChannels = 64
)

// Size is a number of events, and their bytes.
type Size struct {
	Events int
	Bytes  int64
}

const (
	maxBatchData    = 1 << 30 // edits past this fail their event, well before offsets could overflow
	maxBatchHeaders = 1 << 24
	missingBody     = math.MaxUint32
	draftedBody     = math.MaxUint32 - 1
)

// span is a range of Batch.data or of Batch.headers.
type span struct{ off, len uint32 }

type header struct{ name, value span }

// entry is an event's place in the index. Bytes are only ever appended to a batch, so a copy of an
// entry keeps showing the event as it was.
type entry struct {
	id       ID
	body     span // len is missingBody for a tombstone, or draftedBody if off is the number of a draft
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
	identified // the filter that emits the event has given it an id
	inserted   // it goes before its parent, and does not share its fate
)

// Batch is a sequence of events.
type Batch struct {
	data    []byte
	headers []header
	events  []entry

	shared span // the headers that added events start with
	// editing says whose headers are the end of the table, and so can be edited in place: 1 + the index of an event,
	// -1 - added for the shared headers, or 0 for nobody's.
	editing int
	index   headerIndex // of the headers that editing names
	base    ID          // the ids of added events count from it
	added   int64

	channels   []string
	anyChannel bool // channels grows with each new name that an event is routed to

	drafts    Drafts
	hasDrafts bool

	filtering       bool
	emitted         int            // the events past Len, which Apply has yet to place
	reasons         map[int]string // why events failed, by index
	insertedReasons map[ID]string  // why inserted events failed; their indexes change
	edited          bool
	setIDs          bool    // the running filter has given some event an id
	marked          bool    // some event is failed or rerouted
	places          []int32 // where the events that [Filter.When] chose stood

	// A running filter edits a copy of the index, and original is the index as it was. Between filters both are
	// scratch space.
	original, scratch []entry
	divisible         func(Event) bool // the running filter's [Filter.Divisible]
	partLimit         int              // the memory past which the running filter should stop

	pool *sync.Pool // where Release puts the batch; nil if nowhere
}

// Len returns the number of events.
func (b *Batch) Len() int { return len(b.events) - b.emitted }

// At returns event i.
func (b *Batch) At(i int) Event { return Event{b, i} }

// Size measures the batch, in time linear in its events.
func (b *Batch) Size() Size { return b.Fit(0, Size{math.MaxInt, math.MaxInt64}) }

// Fit measures the longest run of events that starts at from and stays within limit.
func (b *Batch) Fit(from int, limit Size) (fit Size) {
	b.PrintDrafts()
	var headers span
	var headerBytes int64
	for i := from; i < b.Len() && fit.Events < limit.Events; i++ {
		e := &b.events[i]
		if e.headers != headers {
			headers = e.headers
			headerBytes = b.headerBytes(headers)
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

// Add appends an event with a copy of body, the shared headers and a unique id.
func (b *Batch) Add(body []byte) Event {
	b.added++
	b.events = append(b.events, entry{})
	e := &b.events[len(b.events)-1]
	e.id.SetAt(&b.base, b.added)
	e.body = b.storeBody(body)
	e.headers = b.shared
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
	if src.hasDrafts {
		src.printAll(src.events[from:to])
	}
	first := len(b.events)
	b.events = append(b.events, src.events[from:to]...)
	added := b.events[first:]
	b.editing = 0

	// Bodies that lie side by side are copied as one run.
	var run span
	for i := range added {
		e := &added[i]
		e.required = 0
		e.optional = 0
		e.marks = 0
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
			lastCopy = b.importHeaders(src, e.headers, last, lastCopy)
			last = e.headers
		}
		e.headers = lastCopy
	}
}

// View returns a batch of the events that keep accepts, which shares the bytes of b.
func (b *Batch) View(keep func(Event) bool) *Batch {
	b.PrintDrafts()
	v := pooled(&views)
	v.data = slices.Clip(b.data)
	v.headers = slices.Clip(b.headers)
	v.SetChannels(b.channels)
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
	if e.body.len >= draftedBody {
		return b.unusualBody(e)
	}
	return b.bytes(e.body)
}

func (e *entry) bodyBytes() int64 {
	if e.body.len == missingBody {
		return 0
	}
	return int64(e.body.len)
}

// ReplayKey is the key of a context's value that marks a call whose batch holds replayed dead letters.
type ReplayKey struct{}
