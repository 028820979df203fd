package abi

import "fmt"

// An op is what a record does.
type op uint16

const (
	opDrop op = iota + 1
	opFail
	opSetBody
	opRemoveBody
	opSetHeader
	opRemoveHeader
	opRoute
	opEmit
	opCount
	opSetField
	opSetFieldText
	opRemoveField

	// onEmitted is added to an op that edits the last emitted event instead of the input event.
	onEmitted op = 0x100
)

const recordHeaderSize = 12

// A subject is what a record answers.
type subject uint8

const (
	ofInit subject = 1 << iota
	ofEvent
	ofTimer
	ofTick

	// emitters can have emitted events.
	emitters = ofEvent | ofTimer | ofTick
)

// rules says for which subjects each op may be used, and which parts it has.
var rules = [...]struct {
	subjects, emittedSubjects subject
	name, value               bool
}{
	opDrop:         {subjects: ofEvent},
	opFail:         {subjects: ofEvent | ofTimer | ofInit, value: true},
	opSetBody:      {subjects: ofEvent, emittedSubjects: emitters, value: true},
	opRemoveBody:   {subjects: ofEvent, emittedSubjects: emitters},
	opSetHeader:    {subjects: ofEvent, emittedSubjects: emitters, name: true, value: true},
	opRemoveHeader: {subjects: ofEvent, emittedSubjects: emitters, name: true},
	opRoute:        {subjects: ofEvent, emittedSubjects: emitters, name: true},
	opEmit:         {subjects: emitters, value: true},
	opCount:        {subjects: emitters | ofInit, name: true, value: true},
	opSetField:     {subjects: ofEvent, emittedSubjects: emitters, name: true, value: true},
	opSetFieldText: {subjects: ofEvent, emittedSubjects: emitters, name: true, value: true},
	opRemoveField:  {subjects: ofEvent, emittedSubjects: emitters, name: true},
}

// A record is the bytes of one reply record, from its header to the end of its value.
type record []byte

func (r record) event() uint32 { return le.Uint32(r) }
func (r record) op() op        { return op(le.Uint16(r[4:])) }
func (r record) nameEnd() int  { return recordHeaderSize + int(le.Uint16(r[6:])) }
func (r record) name() []byte  { return r[recordHeaderSize:r.nameEnd()] }
func (r record) value() []byte { return r[r.nameEnd():] }

// first returns the record that data starts with, or nil if that is cut short.
func first(data []byte) record {
	if len(data) < recordHeaderSize {
		return nil
	}
	size := uint64(record(data).nameEnd()) + uint64(le.Uint32(data[8:]))
	if size > uint64(len(data)) {
		return nil
	}
	return data[:size]
}

// A checker validates the records of one reply, in as many parts as it is given.
type checker struct {
	subject subject
	// events is how many the guest was given. If it is 0, the records' event fields are ignored.
	events int

	offset  int // of the first record that is not yet checked
	event   int // the earliest that the next record may be for
	emitted bool
}

// check returns the records of reply that are new, up to the first for the event end. It returns none of a malformed reply.
func (c *checker) check(reply []byte, end int) ([]byte, error) {
	start := c.offset
	if len(reply) < start {
		return nil, malformed(len(reply), "was taken back")
	}
	offset := start
	for offset < len(reply) {
		r := first(reply[offset:])
		if r == nil {
			return nil, malformed(offset, "is cut short")
		}
		if c.events > 0 {
			event := int64(r.event())
			if event < int64(c.event) || event >= int64(c.events) {
				return nil, malformed(offset, "is for an event that is out of order or does not exist")
			}
			if event >= int64(end) {
				break
			}
			c.reach(int(event))
		}
		if fault := r.fault(c.subject, c.emitted); fault != "" {
			return nil, malformed(offset, fmt.Sprintf("(op %#x) %s", r.op(), fault))
		}
		c.emitted = c.emitted || r.op() == opEmit
		offset += len(r)
	}
	c.offset = offset
	return reply[start:offset], nil
}

// reach notes that no more records may come for the events before this one.
func (c *checker) reach(event int) {
	if event > c.event {
		c.event = event
		c.emitted = false
	}
}

// fault says what is wrong with a record, if anything.
func (r record) fault(of subject, emitted bool) string {
	base := r.op() &^ onEmitted
	if base == 0 || int(base) >= len(rules) {
		return "has an unknown op"
	}
	rule := &rules[base]
	allowed := rule.subjects
	if base != r.op() {
		allowed = rule.emittedSubjects
	}
	switch {
	case allowed&of == 0:
		return "is not allowed in this call"
	case base != r.op() && !emitted:
		return "is aimed at an emitted event, but follows none"
	case !rule.name && len(r.name()) > 0, !rule.value && len(r.value()) > 0:
		return "has a name or value that it does not take"
	case base == opCount && len(r.value()) != 8:
		return "has a value that is not a u64"
	}
	return ""
}

func malformed(offset int, fault string) error {
	return fmt.Errorf("malformed reply: the record at byte %d %s", offset, fault)
}
