package abi

import (
	"strings"
	"unsafe"

	"github.com/sluice-stream/sluice/pipeline"
)

const maxReasonBytes = 4 << 10

// A Host handles the records of a reply that are not edits.
type Host interface {
	// Fail handles an event that the guest gave up on. The event may have been edited.
	Fail(e pipeline.Event, reason string)
	// Count adds to a counter. It must not keep name.
	Count(name []byte, n uint64)
}

// Apply carries out the reply to sluice_process. from is the index in b of the first event of that call.
func (reply Reply) Apply(b *pipeline.Batch, from int, host Host) {
	var emitted pipeline.Event
	failed := -1
	for data := reply.records; len(data) > 0; {
		r := first(data)
		data = data[len(r):]
		i := from + int(r.event())
		switch op := r.op(); {
		case op == opSetBody && i != failed: // most of a parser's reply, so it goes first
			b.At(i).SetBody(r[recordHeaderSize:])
		case op == opCount:
			r.count(host)
		case i == failed:
		case op == opFail:
			failed = i
			host.Fail(b.At(i), r.reason())
		case op == opEmit:
			emitted = b.At(i).Emit(r.value())
		case op&onEmitted != 0:
			r.edit(emitted)
		default:
			r.edit(b.At(i))
		}
	}
}

// ApplyTick carries out the reply to sluice_tick, adding its events to b.
func (reply Reply) ApplyTick(b *pipeline.Batch, host Host) {
	var emitted pipeline.Event
	for r := range reply.all {
		switch r.op() {
		case opCount:
			r.count(host)
		case opEmit:
			emitted = b.Add(r.value())
		default:
			r.edit(emitted)
		}
	}
}

// ApplyInit carries out the reply to sluice_init, and returns its reason if it refuses the config.
func (reply Reply) ApplyInit(host Host) (reason string, refused bool) {
	for r := range reply.all {
		if r.op() == opCount {
			r.count(host)
		} else if !refused {
			reason = r.reason()
			refused = true
		}
	}
	return reason, refused
}

func (reply Reply) all(yield func(record) bool) {
	for data := reply.records; len(data) > 0; {
		r := first(data)
		if !yield(r) {
			return
		}
		data = data[len(r):]
	}
}

func (r record) edit(e pipeline.Event) {
	// An Event copies the names that it keeps, so this one need not be copied for it.
	name := unsafe.String(unsafe.SliceData(r.name()), len(r.name()))
	switch r.op() &^ onEmitted {
	case opDrop:
		e.Drop()
	case opSetBody:
		e.SetBody(r.value())
	case opRemoveBody:
		e.SetBody(nil)
	case opSetHeader:
		e.SetHeader(name, r.value())
	case opRemoveHeader:
		e.RemoveHeader(name)
	case opRoute:
		e.Route(name)
	}
}

func (r record) count(host Host) { host.Count(r.name(), le.Uint64(r.value())) }

func (r record) reason() string { return Reason(r.value()) }

// Reason makes text of a guest's reason for failing an event.
func Reason(reason []byte) string {
	if len(reason) == 0 {
		return "the filter gave no reason"
	}
	return strings.ToValidUTF8(string(reason[:min(len(reason), maxReasonBytes)]), "\uFFFD")
}
