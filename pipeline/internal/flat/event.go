package flat

// Event is a handle on one event of a batch.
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

// SetID replaces the event's id.
func (e Event) SetID(id ID) {
	entry := e.edit()
	entry.id = id
	e.b.setIDs = true
	if e.i >= e.b.Len() {
		entry.marks |= identified
	}
}

// Body returns the body, or nil if it is missing. An empty body is not nil.
func (e Event) Body() []byte { return e.b.body(e.entry()) }

// Bytes returns the size of the body and headers.
func (e Event) Bytes() int64 { return int64(len(e.Body())) + e.b.headerBytes(e.entry().headers) }

// SetBody replaces the body with a copy of body. Nil makes it missing.
func (e Event) SetBody(body []byte) {
	if e.hasRoom(len(body)) {
		e.edit().body = e.b.storeBody(body)
	}
}

// Drop marks the event as filtered out.
func (e Event) Drop() { e.edit().marks |= dropped }

// Fail marks the event as failed, or its parent if it is being emitted. The first reason stands.
func (e Event) Fail(reason string) {
	b := e.b
	if e.entry().marks&inserted != 0 {
		e.failInserted(reason)
		return
	}
	if e.i >= b.Len() {
		e = Event{b, int(e.entry().parent)}
	}
	entry := e.edit()
	if entry.marks&failed != 0 {
		return
	}
	entry.marks |= failed
	b.marked = true
	if b.reasons == nil {
		b.reasons = map[int]string{}
	}
	b.reasons[e.i] = reason
}

// Failure returns the reason for which the running filter has failed the event, if it has.
func (e Event) Failure() (reason string, ok bool) {
	switch marks := e.entry().marks; {
	case marks&failed == 0:
		return "", false
	case marks&inserted != 0:
		return e.b.insertedReasons[e.ID()], true
	}
	return e.b.reasons[e.i], true
}

// Restore undoes all that the running filter did to the event.
func (e Event) Restore() {
	b := e.b
	*e.edit() = b.original[b.place(e.i)]
	b.editing = 0
	for i := len(b.events) - 1; i >= b.Len() && int(b.events[i].parent) >= e.i; i-- {
		if int(b.events[i].parent) == e.i && b.events[i].marks&inserted == 0 {
			b.events[i].marks |= dropped
		}
	}
}

// Emit adds an event past [Batch.Len]. Apply later moves it behind its parent.
func (e Event) Emit(body []byte) Event {
	if !e.hasRoom(len(body)) {
		return e
	}
	b := e.b
	child := *e.edit()
	child.body = b.storeBody(body)
	child.marks &= rerouted
	if e.i < b.Len() {
		child.parent = int32(e.i)
	}
	b.events = append(b.events, child)
	b.editing = 0
	b.emitted++
	return Event{b, len(b.events) - 1}
}

// hasRoom fails the event if the batch cannot take n more bytes.
func (e Event) hasRoom(n int) bool {
	if len(e.b.data)+n > maxBatchData || len(e.b.headers) > maxBatchHeaders {
		e.Fail("edits made the batch larger than 1 GiB; lower the source's batch_size")
		return false
	}
	return true
}
