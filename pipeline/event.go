package pipeline

import (
	"iter"

	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

// Event is a handle on one event of a batch: headers plus a body. The bytes that it returns belong to the batch:
// do not write to them, and do not keep them once the batch is given back. Later edits leave them intact.
type Event flat.Event

func (e Event) flat() flat.Event { return flat.Event(e) }

// Index returns the event's place in its batch.
func (e Event) Index() int { return e.flat().Index() }

// ID returns the event's id.
func (e Event) ID() ID { return ID(e.flat().ID()) }

// SetID replaces the event's id. A source calls it for an event that it could read again.
func (e Event) SetID(id ID) { e.flat().SetID(flat.ID(id)) }

// Bytes returns the size of the body and headers.
func (e Event) Bytes() int64 { return e.flat().Bytes() }

// Body returns the body, or nil if it is missing. An empty body is not nil.
func (e Event) Body() []byte { return e.flat().Body() }

// SetBody replaces the body with a copy of body. Nil makes it missing.
func (e Event) SetBody(body []byte) { e.flat().SetBody(body) }

// Header returns the value of a header, or nil if the event lacks it. An empty value is not nil.
func (e Event) Header(name string) []byte { return e.flat().Header(name) }

// Headers yields each header's name and value, in the order they were first set.
// The event's headers must not be edited meanwhile.
func (e Event) Headers() iter.Seq2[[]byte, []byte] { return e.flat().Headers() }

// HeaderCount returns the number of headers.
func (e Event) HeaderCount() int { return e.flat().HeaderCount() }

// SetHeader adds or replaces a header, with a copy of value.
func (e Event) SetHeader(name string, value []byte) { e.flat().SetHeader(name, value) }

// RemoveHeader removes a header, if the event has it.
func (e Event) RemoveHeader(name string) { e.flat().RemoveHeader(name) }

// SharesHeaders reports, in constant time, whether two events of one batch are known to have the same headers.
func (e Event) SharesHeaders(other Event) bool { return e.flat().SharesHeaders(other.flat()) }

// CopyHeaders replaces the event's headers with those of another. Within a batch that takes constant time.
func (e Event) CopyHeaders(from Event) { e.flat().CopyHeaders(from.flat()) }

// Fail sends the event to the dead letters as it entered this component, and voids its edits and the events emitted
// from it. Failing an emitted event fails its parent. The first reason stands.
// A source may call it too, for input that can never pass, such as a line over its limit.
func (e Event) Fail(reason string) { e.flat().Fail(reason) }

// FailCut is [Event.Fail] for a source that could keep only a part of an event, such as the start of a line over
// its limit. A replay never passes that part off as the whole. The source must leave the whole where it came from:
// it may not delete the file, or acknowledge the message.
func (e Event) FailCut(reason string) {
	e.Fail(reason)
	e.SetHeader(flat.DeadCut, []byte("true"))
}

// Drop filters the event out. Events emitted from it stay. Only interceptors and selectors may call it.
func (e Event) Drop() { e.flat().Drop() }

// Emit adds an event with a copy of body, and with the headers and channels that e has now. It will follow e and
// e's earlier emitted events; [Batch.Len] and [Batch.All] do not see it during this call. Its id is derived from
// e's, unless [Event.SetID] gives it one. Only interceptors and selectors may call it.
func (e Event) Emit(body []byte) Event { return Event(e.flat().Emit(body)) }

// Restore undoes all that this call did to the event, including a failure and the events emitted from it so far.
// Only interceptors and selectors may call it, and not on an emitted event.
func (e Event) Restore() { e.flat().Restore() }

// Route adds a required channel to the event's choice. A component's choice replaces that of earlier ones.
// A channel that the source lacks fails the event.
func (e Event) Route(channel string) { e.flat().Route(channel) }

// CopyRoutes replaces the event's choice of channels with that of another event of the same batch.
func (e Event) CopyRoutes(from Event) { e.flat().CopyRoutes(from.flat()) }

// RouteOptional is like [Event.Route], but a full channel loses the event and does not hold the source back.
// A channel that is chosen both ways is required.
func (e Event) RouteOptional(channel string) { e.flat().RouteOptional(channel) }
