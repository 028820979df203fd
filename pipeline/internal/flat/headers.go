package flat

import (
	"fmt"
	"iter"
	"slices"
)

// The headers that a dead letter has besides its event's own.
const (
	DeadSource = "dead_letter.source"
	DeadStage  = "dead_letter.stage" // a kind and a name, such as "interceptor parse"
	DeadReason = "dead_letter.reason"
	DeadTime   = "dead_letter.time" // RFC 3339
	// DeadCut is "true" on a letter that holds only a part of its event. Other letters lack it.
	DeadCut = "dead_letter.cut"
	// DeadRoutes and DeadOptionalRoutes list, with commas, the channels that earlier stages chose, if any.
	DeadRoutes         = "dead_letter.routes"
	DeadOptionalRoutes = "dead_letter.optional_routes"
	// DeadPassed lists, with commas, the interceptors of a channel that the event had passed before one of them failed it.
	DeadPassed = "dead_letter.passed"
)

var deadHeaders = []string{DeadSource, DeadStage, DeadReason, DeadTime, DeadCut, DeadRoutes, DeadOptionalRoutes, DeadPassed}

// recentHeaders is how far back a new header looks for its name.
const recentHeaders = 8

// Header returns the value of a header, or nil if the event lacks it. An empty value is not nil.
func (e Event) Header(name string) []byte {
	i := e.findHeader(name)
	if i < 0 {
		return nil
	}
	return e.b.bytes(e.b.list(e.entry().headers)[i].value)
}

// findHeader returns the place of a header, or -1. It changes nothing, so readers can share a batch.
func (e Event) findHeader(name string) int {
	if e.b.index.built && e.b.editing == e.i+1 {
		return e.b.index.find(name)
	}
	return e.b.find(e.b.list(e.entry().headers), name)
}

// Headers yields each header's name and value, in the order they were first set.
func (e Event) Headers() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for _, h := range e.b.list(e.entry().headers) {
			if !yield(e.b.bytes(h.name), e.b.bytes(h.value)) {
				return
			}
		}
	}
}

// HeaderCount returns the number of headers.
func (e Event) HeaderCount() int { return int(e.entry().headers.len) }

// SharesHeaders reports, in constant time, whether two events of one batch are known to have the same headers.
func (e Event) SharesHeaders(other Event) bool {
	return e.b == other.b && e.entry().headers == other.entry().headers
}

// CopyHeaders replaces the event's headers with those of another. Within a batch that takes constant time.
func (e Event) CopyHeaders(from Event) {
	headers := from.entry().headers
	if from.b != e.b {
		headers = e.b.importHeaders(from.b, headers, span{}, span{})
	}
	e.edit().headers = headers
	e.b.editing = 0
}

// SetHeader adds or replaces a header, with a copy of value.
func (e Event) SetHeader(name string, value []byte) {
	if n := e.HeaderCount(); n >= MaxHeaders && n >= headerLimit(name) && e.Header(name) == nil {
		e.Fail(fmt.Sprintf("the event has more than %d headers", MaxHeaders))
	} else if e.hasRoom(len(name) + len(value)) {
		e.edit().headers = e.b.withHeader(e.ownHeaders(), name, value)
	}
}

// headerLimit leaves room for any event to become a dead letter.
func headerLimit(name string) int {
	if slices.Contains(deadHeaders, name) {
		return MaxHeaders + len(deadHeaders)
	}
	return MaxHeaders
}

// RemoveHeader removes a header, if the event has it.
func (e Event) RemoveHeader(name string) {
	i := e.findHeader(name)
	if i < 0 || !e.hasRoom(0) {
		return
	}
	own := e.ownHeaders()
	e.b.index.noteEdit(e.b, e.b.list(own))
	e.b.index.remove(name, i)
	e.b.headers = slices.Delete(e.b.headers, int(own.off)+i, int(own.off)+i+1)
	e.edit().headers = span{own.off, own.len - 1}
}

// ownHeaders returns the event's headers at the end of the table, where nothing else refers to them.
func (e Event) ownHeaders() span {
	if e.b.editing == e.i+1 {
		return e.entry().headers
	}
	e.b.editing = e.i + 1
	return e.b.copyHeaders(e.entry().headers)
}

func (b *Batch) list(s span) []header { return b.headers[s.off : s.off+s.len] }

func (b *Batch) find(list []header, name string) int {
	for i, h := range list {
		if int(h.name.len) == len(name) && string(b.bytes(h.name)) == name {
			return i
		}
	}
	return -1
}

func (b *Batch) headerBytes(s span) (n int64) {
	for _, h := range b.list(s) {
		n += int64(h.name.len) + int64(h.value.len)
	}
	return n
}

// copyHeaders puts a copy of s at the end of the table, to be edited.
func (b *Batch) copyHeaders(s span) span {
	b.index.reset()
	off := len(b.headers)
	b.headers = append(b.headers, b.list(s)...)
	return span{uint32(off), s.len}
}

// withHeader sets a header in own, which must be the end of the table.
func (b *Batch) withHeader(own span, name string, value []byte) span {
	list := b.list(own)
	b.index.noteEdit(b, list)
	var i int
	if b.index.built {
		i = b.index.find(name)
	} else {
		i = b.find(list, name)
	}
	if i >= 0 {
		list[i].value = b.store(value)
		return own
	}
	// The event before often has the same name, which then need not be stored again.
	var h header
	recent := b.headers[own.off-min(own.off, recentHeaders) : own.off]
	if i := b.find(recent, name); i >= 0 {
		h.name = recent[i].name
	} else {
		h.name = b.store([]byte(name))
	}
	h.value = b.store(value)
	b.headers = append(b.headers, h)
	b.index.add(b.bytes(h.name))
	return span{own.off, own.len + 1}
}

// importHeaders copies src's headers s. The names and values that the previous event had too (last, copied as
// lastCopy) are not stored again.
func (b *Batch) importHeaders(src *Batch, s, last, lastCopy span) span {
	off := len(b.headers)
	previous := src.list(last)
	copied := b.list(lastCopy)
	for i, h := range src.list(s) {
		var to header
		if i < len(previous) && previous[i].name == h.name {
			to.name = copied[i].name
		} else {
			to.name = b.store(src.bytes(h.name))
		}
		if i < len(previous) && previous[i].value == h.value {
			to.value = copied[i].value
		} else {
			to.value = b.store(src.bytes(h.value))
		}
		b.headers = append(b.headers, to)
	}
	return span{uint32(off), s.len}
}
