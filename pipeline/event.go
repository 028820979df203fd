package pipeline

// Event is a handle on one event of a batch: headers plus a body. The bytes that it returns belong to the batch:
// do not write to them, and do not keep them once the batch is given back. Later edits leave them intact.
type Event struct {
	b *Batch
	i int
}

func (e Event) entry() *entry { return &e.b.events[e.i] }

func (e Event) edit() *entry {
	e.b.edited = true
	return e.entry()
}

// Index returns the event's place in its batch.
func (e Event) Index() int { return e.i }

// ID returns the event's id.
func (e Event) ID() ID { return e.entry().id }

// SetID replaces the event's id. A source calls it for an event that it could read again.
func (e Event) SetID(id ID) { e.edit().id = id }

// Body returns the body, or nil if it is missing. An empty body is not nil.
func (e Event) Body() []byte { return e.b.body(e.entry()) }

// Bytes returns the size of the body and headers.
func (e Event) Bytes() int64 { return e.entry().bodyBytes() + e.b.headerBytes(e.entry().headers) }

// SetBody replaces the body with a copy of body. Nil makes it missing.
func (e Event) SetBody(body []byte) {
	if e.hasRoom(len(body)) {
		e.edit().body = e.b.storeBody(body)
	}
}

// Drop filters the event out. Events emitted from it stay. Only interceptors and selectors may call it.
func (e Event) Drop() { e.edit().marks |= dropped }

// Fail sends the event to the dead letters as it entered this stage, and voids its edits and the events emitted
// from it. Failing an emitted event fails its parent. The first reason stands.
// A source may call it too, for input that can never pass, such as a line over its limit.
func (e Event) Fail(reason string) {
	i := e.i
	if i >= e.b.Len() {
		i = int(e.entry().parent)
	}
	if entry := (Event{e.b, i}).edit(); entry.marks&failed == 0 {
		entry.marks, e.b.marked = entry.marks|failed, true
		if e.b.reasons == nil {
			e.b.reasons = map[int]string{}
		}
		e.b.reasons[i] = reason
	}
}

// FailCut is [Event.Fail] for a source that could keep only a part of an event, such as the start of a line over
// its limit. A replay never passes that part off as the whole. The source must leave the whole where it came from:
// it may not delete the file, or acknowledge the message.
func (e Event) FailCut(reason string) {
	e.Fail(reason)
	e.SetHeader(DeadCut, []byte("true"))
}

// Restore undoes all that this stage did to the event, including a failure and the events emitted from it so far.
// Only interceptors and selectors may call it, and not on an emitted event.
func (e Event) Restore() {
	b := e.b
	*e.edit(), b.editing = b.spare[0][b.place(e.i)], 0
	for i := len(b.events) - 1; i >= b.Len() && int(b.events[i].parent) >= e.i; i-- {
		if int(b.events[i].parent) == e.i {
			b.events[i].marks |= dropped
		}
	}
}

// Emit adds an event with a copy of body, and with the headers and channels that e has now. It will follow e and
// e's earlier emitted events; [Batch.Len] and [Batch.All] do not see it during this stage. Its id is derived from
// e's. Only interceptors and selectors may call it.
func (e Event) Emit(body []byte) Event {
	if !e.hasRoom(len(body)) {
		return e
	}
	child := *e.edit()
	child.body, child.marks = e.b.storeBody(body), child.marks&rerouted
	if e.i < e.b.Len() {
		child.parent = int32(e.i)
	}
	e.b.events, e.b.editing = append(e.b.events, child), 0
	e.b.emitted++
	return Event{e.b, len(e.b.events) - 1}
}

// hasRoom fails the event if the batch cannot take n more bytes.
func (e Event) hasRoom(n int) bool {
	if len(e.b.data)+n > maxBatchData || len(e.b.headers) > maxBatchHeaders {
		e.Fail("edits made the batch larger than 1 GiB; lower the source's batch_size")
		return false
	}
	return true
}
