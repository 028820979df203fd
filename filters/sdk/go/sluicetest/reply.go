package sluicetest

import (
	"encoding/binary"
	"maps"
	"slices"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

// The ABI's ops.
const (
	opDrop = iota + 1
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

	aimAtEmitted = 0x100
)

const recordHead = 12

// reply is the effect of the records of one call.
type reply struct {
	event    *Event // nil in set-up, a tick or a timer
	emitted  []Event
	counters map[string]uint64
	dropped  bool
	failed   bool
	reason   string
	applied  int // how many bytes of records
}

// fail keeps the first reason.
func (r *reply) fail(reason string) {
	if !r.failed {
		r.failed = true
		r.reason = reason
	}
}

// apply takes all of the records so far, and skips those that it has seen.
func (r *reply) apply(records []byte) {
	for r.applied < len(records) {
		record := records[r.applied:]
		op := binary.LittleEndian.Uint16(record[4:])
		valueAt := recordHead + int(binary.LittleEndian.Uint16(record[6:]))
		end := valueAt + int(binary.LittleEndian.Uint32(record[8:]))
		r.applyRecord(op, string(record[recordHead:valueAt]), string(record[valueAt:end]))
		r.applied += end
	}
}

func (r *reply) applyRecord(op uint16, name, value string) {
	switch op {
	case opDrop:
		r.dropped = true
	case opFail:
		r.fail(value)
	case opCount:
		r.counters[name] += binary.LittleEndian.Uint64([]byte(value))
	case opEmit:
		child := Event{Body: value}
		if r.event != nil {
			child.Headers = maps.Clone(r.event.Headers)
			child.Channels = slices.Clone(r.event.Channels)
		}
		r.emitted = append(r.emitted, child)
	default:
		target := r.event
		if op&aimAtEmitted != 0 {
			target = &r.emitted[len(r.emitted)-1]
		}
		if err := target.edit(op&^aimAtEmitted, name, value); err != nil {
			r.fail(err.Error())
		}
	}
}

func (e *Event) edit(op uint16, name, value string) (err error) {
	switch op {
	case opSetBody, opRemoveBody:
		e.Body = value
		e.NoBody = op == opRemoveBody
	case opSetHeader:
		if e.Headers == nil {
			e.Headers = map[string]string{}
		}
		e.Headers[name] = value
	case opRemoveHeader:
		delete(e.Headers, name)
	case opRoute:
		if at, found := slices.BinarySearch(e.Channels, name); !found {
			e.Channels = slices.Insert(e.Channels, at, name)
		}
	case opSetField:
		e.Body, err = setField(e.Body, name, value)
	case opSetFieldText:
		e.Body, err = setField(e.Body, name, string(sluice.AppendJSONString(nil, []byte(value))))
	case opRemoveField:
		e.Body, err = editBody(e.Body, name, missing)
	}
	return err
}
