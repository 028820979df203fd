package flat

// A draft is a body that built-in filters have indexed, and perhaps edited, as a JSON document. It is printed only
// when someone needs its bytes, so a run of such filters parses and prints once.

// Drafts holds the drafts of one batch. A draft's number names one revision of one document, so that a copy of an entry
// keeps showing the event as it was. Using an earlier revision discards the later ones.
type Drafts interface {
	// Unedited returns where a draft's body lies in the batch's bytes, if it has no edits.
	Unedited(draft uint32) (start, end uint32, ok bool)
	// Print returns a draft's bytes, which are valid until the next call. data is the batch's bytes.
	Print(data []byte, draft uint32) []byte
	// Memory returns the bytes in use.
	Memory() int
	// Reset forgets all drafts.
	Reset()
}

// DraftAware is a filter that may be given drafts. Before any other, they are printed: it might read bodies on several
// goroutines.
type DraftAware interface{ TakesDrafts() }

// Drafts returns the place where the event's batch keeps its drafts, which is nil until the first.
func (e Event) Drafts() *Drafts { return &e.b.drafts }

// Draft returns the number of the event's draft, if it has one.
func (e Event) Draft() (draft uint32, ok bool) {
	body := e.entry().body
	return body.off, body.len == draftedBody
}

// SetDraft makes a draft the event's body.
func (e Event) SetDraft(draft uint32) {
	e.edit().body = span{draft, draftedBody}
	e.b.hasDrafts = true
}

// Data returns the bytes of the event's batch. Drafts refer to them by offset.
func (e Event) Data() []byte { return e.b.data }

// BodyStart returns where the body lies in [Event.Data]. The event must have no draft.
func (e Event) BodyStart() uint32 { return e.entry().body.off }

// Store adds bytes to [Event.Data], and returns their offset. If there is no room it fails the event.
func (e Event) Store(bytes []byte) (start uint32, ok bool) {
	if !e.hasRoom(len(bytes)) {
		return 0, false
	}
	e.b.edited = true
	return e.b.store(bytes).off, true
}

// PrintDrafts gives every event a plain body.
func (b *Batch) PrintDrafts() {
	if !b.hasDrafts {
		return
	}
	b.printAll(b.events)
	if !b.filtering { // or else the original index may still refer to some
		b.hasDrafts = false
		b.drafts.Reset()
	}
}

func (b *Batch) printAll(events []entry) {
	for i := range events {
		b.print(&events[i])
	}
}

// print gives an event a plain body.
func (b *Batch) print(e *entry) {
	if e.body.len != draftedBody {
		return
	}
	if start, end, ok := b.drafts.Unedited(e.body.off); ok {
		e.body = span{start, end - start}
	} else {
		e.body = b.store(b.drafts.Print(b.data, e.body.off))
	}
	b.edited = true
}

// unusualBody returns a body that is missing or a draft. A draft with no edits stays, with its index.
func (b *Batch) unusualBody(e *entry) []byte {
	if e.body.len == missingBody {
		return nil
	}
	if start, end, ok := b.drafts.Unedited(e.body.off); ok {
		return b.bytes(span{start, end - start})
	}
	b.print(e)
	return b.bytes(e.body)
}
