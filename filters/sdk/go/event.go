package sluice

import "iter"

// Event is one event. Reads see earlier edits, and edits copy what they are given.
//
// The event and the bytes that it returns are valid until Process returns, and the bytes are read-only: copy what you
// keep or change.
type Event struct {
	reply   *reply
	input   *input
	scratch *scratch
	raw     *rawEvent

	bodyEdited  bool
	bodyIsStale bool   // whether only the host has the body, since a field was edited
	body        []byte // nil when removed
	headerEdits []headerEdit
}

type headerEdit struct {
	name, value []byte // value is nil when removed
}

func (e *Event) reset(raw *rawEvent) {
	e.raw = raw
	e.scratch.used = 0
	e.bodyEdited = false
	e.bodyIsStale = false
	if len(e.headerEdits) > 0 {
		e.headerEdits = e.headerEdits[:0]
	}
}

// Body returns the body, which is nil only if it is missing, as in a Kafka tombstone.
func (e *Event) Body() []byte {
	if e.bodyIsStale {
		e.noteBody(e.scratch.read(hostBody))
	}
	if e.bodyEdited {
		return e.body
	}
	if e.raw.body.size == missingBody {
		return nil
	}
	return e.input.bytes(e.raw.body)
}

// SetBody replaces the body. A nil body is an empty one.
func (e *Event) SetBody(body []byte) {
	_, saved := e.reply.put(opSetBody, "", body)
	e.noteBody(saved)
}

// WriteBody replaces the body with what fill appends to its argument. That is the place where the host reads the
// body, so nothing is allocated. fill may read the event but not edit it.
func (e *Event) WriteBody(fill func(body []byte) []byte) { e.SetBody(e.reply.draft(fill)) }

// RemoveBody makes the body missing.
func (e *Event) RemoveBody() {
	e.reply.put(opRemoveBody, "", nil)
	e.noteBody(nil)
}

func (e *Event) noteBody(body []byte) {
	e.body = body
	e.bodyEdited = true
	e.bodyIsStale = false
}

// Header returns a header's value, which is nil only if the event lacks the header.
func (e *Event) Header(name string) []byte {
	if edit := e.editOf(name); edit != nil {
		return edit.value
	}
	for _, header := range e.input.pairs(e.raw.headers) {
		if string(e.input.bytes(header.name)) == name {
			return e.input.bytes(header.value)
		}
	}
	return nil
}

// Headers yields every header's name and value, in no particular order.
func (e *Event) Headers() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		// The edits come first, so that a header which the loop edits is not yielded twice.
		for _, edit := range e.headerEdits {
			if edit.value != nil && !yield(string(edit.name), edit.value) {
				return
			}
		}
		for _, header := range e.input.pairs(e.raw.headers) {
			name := string(e.input.bytes(header.name))
			if e.editOf(name) == nil && !yield(name, e.input.bytes(header.value)) {
				return
			}
		}
	}
}

// SetHeader adds or replaces a header.
func (e *Event) SetHeader(name string, value []byte) {
	savedName, savedValue := e.reply.put(opSetHeader, name, value)
	e.noteEdit(name, headerEdit{savedName, savedValue})
}

// RemoveHeader removes a header, if it is there.
func (e *Event) RemoveHeader(name string) {
	savedName, _ := e.reply.put(opRemoveHeader, name, nil)
	e.noteEdit(name, headerEdit{name: savedName})
}

// Drop filters the event out. Events emitted from it stay.
func (e *Event) Drop() { e.reply.put(opDrop, "", nil) }

// Route adds a channel to those chosen for the event.
func (e *Event) Route(channel string) { e.reply.put(opRoute, channel, nil) }

// Emit adds an event after this one, with the headers and channels that this one has now.
func (e *Event) Emit(body []byte) Emitted { return e.reply.emit(body) }

// EmitWith is like Emit, with the body that fill appends to its argument. See [Event.WriteBody].
func (e *Event) EmitWith(fill func(body []byte) []byte) Emitted {
	return e.reply.emit(e.reply.draft(fill))
}

// Count adds to a named counter, even if the event then fails.
func (e *Event) Count(counter string, amount uint64) { e.reply.count(counter, amount) }

// State returns the state that the host keeps. The filter must have called [Setup.KeepState] or [Setup.UseTimers].
func (e *Event) State() State { return State{e.scratch} }

func (e *Event) editOf(name string) *headerEdit {
	for i := range e.headerEdits {
		if string(e.headerEdits[i].name) == name {
			return &e.headerEdits[i]
		}
	}
	return nil
}

func (e *Event) noteEdit(name string, edit headerEdit) {
	if earlier := e.editOf(name); earlier != nil {
		*earlier = edit
	} else {
		e.headerEdits = append(e.headerEdits, edit)
	}
}
