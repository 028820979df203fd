package flat

// Insert adds an event that the running filter has made of no other, as a timer does. It has no headers. Apply places it
// before event i, or at the end if i is Len. It stays whatever becomes of event i, and if it fails, it fails alone.
func (b *Batch) Insert(i int, id ID, body []byte) Event {
	b.events = append(b.events, entry{id: id, parent: int32(i), marks: inserted})
	b.emitted++
	b.editing = 0
	b.edited = true
	e := Event{b, len(b.events) - 1}
	e.SetBody(body)
	return e
}

func (e Event) failInserted(reason string) {
	entry := e.edit()
	if entry.marks&failed != 0 {
		return
	}
	entry.marks |= failed
	if e.b.insertedReasons == nil {
		e.b.insertedReasons = map[ID]string{}
	}
	e.b.insertedReasons[entry.id] = reason
}

// Withdraw takes back an inserted event, even one that has failed.
func (e Event) Withdraw() { e.edit().marks = inserted | dropped }
