package abi

import (
	"errors"
	"fmt"
)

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

	// onEmitted is added to an op that edits the last emitted event instead of the input event.
	onEmitted op = 0x100
)

const (
	recordHeaderSize = 12
	// EmitCost is charged for an emitted event's place in the batch, beyond its record.
	EmitCost = 128
)

// A Call is the export that a reply answers.
type Call uint8

// The calls that have a reply.
const (
	Init Call = 1 << iota
	Process
	Tick
)

// rules says in which calls each op may be used, and which parts it has.
var rules = [...]struct {
	calls, emittedCalls Call
	name, value         bool
}{
	opDrop:         {calls: Process},
	opFail:         {calls: Process | Init, value: true},
	opSetBody:      {calls: Process, emittedCalls: Process | Tick, value: true},
	opRemoveBody:   {calls: Process, emittedCalls: Process | Tick},
	opSetHeader:    {calls: Process, emittedCalls: Process | Tick, name: true, value: true},
	opRemoveHeader: {calls: Process, emittedCalls: Process | Tick, name: true},
	opRoute:        {calls: Process, emittedCalls: Process | Tick, name: true},
	opEmit:         {calls: Process | Tick, value: true},
	opCount:        {calls: Process | Tick | Init, name: true, value: true},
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

// Errors for a reply that is well formed, but too large.
var (
	ErrEventOutput = errors.New("wrote more than max_output for one event; fix the filter or raise max_output")
	ErrCallOutput  = errors.New("wrote too much in one call; emit less in each tick")
)

// Bounds are what a reply is checked against.
type Bounds struct {
	Call Call
	// Events is how many the guest was given, or 1 for Init and Tick.
	Events int
	// From is the first event that the records may be for.
	From int
	// Finished is how many of them it finished. The records of the others are ignored.
	Finished int
	// EventBytes and TotalBytes limit the output for one event and for all.
	EventBytes, TotalBytes int64
}

// A Reply holds records that Parse has validated. It is usable as long as the bytes that were parsed.
type Reply struct {
	// Events is how many events it answers for.
	Events int
	// Bytes is how much it counts as output.
	Bytes   int64
	records []byte
}

// Parse checks a reply. With an error it returns the part that can still be trusted:
// the events before one whose output is too large, and none of a malformed reply.
func Parse(data []byte, bounds Bounds) (Reply, error) {
	before := Reply{Events: bounds.From} // what precedes the current event
	var (
		offset  int
		total   int64
		emitted bool
	)
	for offset < len(data) {
		r := first(data[offset:])
		if r == nil {
			return Reply{}, malformed(offset, "is cut short")
		}
		event := int64(r.event())
		if event < int64(before.Events) || event >= int64(bounds.Events) {
			return Reply{}, malformed(offset, "is for an event that is out of order or does not exist")
		}
		if event >= int64(bounds.Finished) {
			break
		}
		if event > int64(before.Events) {
			before = Reply{int(event), total, data[:offset]}
			emitted = false
		}
		if fault := r.fault(bounds.Call, emitted); fault != "" {
			return Reply{}, malformed(offset, fmt.Sprintf("(op %#x) %s", r.op(), fault))
		}
		offset += len(r)
		total += int64(len(r))
		if r.op() == opEmit {
			emitted = true
			total += EmitCost
		}
		if total-before.Bytes > bounds.EventBytes {
			return before, ErrEventOutput
		}
		if total > bounds.TotalBytes {
			return before, ErrCallOutput
		}
	}
	return Reply{bounds.Finished, total, data[:offset]}, nil
}

// After returns the records of data from the first that is for a later event than this one.
func After(data []byte, event int) []byte {
	for r := first(data); r != nil && int64(r.event()) <= int64(event); r = first(data) {
		data = data[len(r):]
	}
	return data
}

// fault says what is wrong with a record, if anything.
func (r record) fault(call Call, emitted bool) string {
	base := r.op() &^ onEmitted
	if base == 0 || int(base) >= len(rules) {
		return "has an unknown op"
	}
	rule := &rules[base]
	calls := rule.calls
	if base != r.op() {
		calls = rule.emittedCalls
	}
	switch {
	case calls&call == 0:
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
