package abi

import (
	"errors"
	"strings"
	"unsafe"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

const maxReasonBytes = 4 << 10

// ErrCallOutput says that the events of one call have together had too much output, so the later ones are left untouched.
var ErrCallOutput = errors.New("wrote too much in one call")

// A Reader carries out one reply. It may be given the reply several times as that grows, and applies only what is new.
// A reply is checked before it is applied, so none of a part that is malformed takes effect.
type Reader struct {
	steps   *step.Steps
	checker checker
	from    int   // the index in the batch of the call's first event
	limit   int64 // of the call's output
	event   int   // of the current step, within the call
	emitted pipeline.Event
	err     error
}

// ReadEvents starts on the reply to count events, which begin at index from of the batch that steps is processing.
func ReadEvents(steps *step.Steps, from, count int, limit int64) Reader {
	steps.MoveTo(from, limit)
	return Reader{steps: steps, checker: checker{subject: ofEvent, events: count}, from: from, limit: limit}
}

// ReadStep starts on a reply that is all about the current step.
func ReadStep(steps *step.Steps) Reader {
	of := ofTimer
	if steps.Kind() == step.Event {
		of = ofEvent
	} else if steps.Kind() == step.Tick {
		of = ofTick
	}
	return Reader{steps: steps, checker: checker{subject: of}}
}

// ApplyBefore finishes the call's events before this one, which becomes the current step.
func (rd *Reader) ApplyBefore(reply []byte, event int) error { return rd.apply(reply, event, event) }

// ApplyThrough is like [Reader.ApplyBefore], but also applies what the reply says of the event so far.
// A reader from [ReadStep] takes the event 0.
func (rd *Reader) ApplyThrough(reply []byte, event int) error { return rd.apply(reply, event, event+1) }

// apply applies the records for the events before end, and then moves to the event current.
func (rd *Reader) apply(reply []byte, current, end int) error {
	if rd.err == nil && current < rd.event {
		rd.err = errors.New("moved its cursor backwards")
	}
	if rd.err != nil {
		return rd.err
	}
	var records []byte
	records, rd.err = rd.checker.check(reply, end)
	rd.checker.reach(current)
	for len(records) > 0 {
		r := first(records)
		records = records[len(r):]
		if rd.checker.events > 0 && !rd.moveTo(int(r.event())) {
			break
		}
		rd.carryOut(r)
	}
	if rd.err == nil {
		rd.moveTo(current)
	}
	return rd.err
}

func (rd *Reader) moveTo(event int) bool {
	if event != rd.event && !rd.steps.MoveTo(rd.from+event, rd.limit) {
		rd.err = ErrCallOutput
		return false
	}
	rd.event = event
	return true
}

func (rd *Reader) carryOut(r record) {
	s := rd.steps
	switch op := r.op(); {
	case op == opCount:
		s.Count(r.name(), le.Uint64(r.value()))
	case s.Failed():
	case op == opSetBody: // most of a parser's reply, so it has a short way
		s.Charge(len(r))
		if !s.Failed() {
			s.Event().SetBody(r[recordHeaderSize:])
		}
	case op == opFail:
		s.Fail(Reason(r.value()))
	case op == opEmit:
		rd.emitted = s.Emit(r.value())
	case op&onEmitted != 0:
		r.edit(s, rd.emitted)
	default:
		r.edit(s, s.Event())
	}
}

func (r record) edit(s *step.Steps, e pipeline.Event) {
	op := r.op() &^ onEmitted
	if op >= opSetField {
		if err := r.editField(s, e); err != nil {
			s.Fail(err.Error())
		}
		return
	}
	s.Charge(len(r))
	if s.Failed() {
		return
	}
	// An Event copies the names that it keeps, so this one need not be copied for it.
	name := unsafe.String(unsafe.SliceData(r.name()), len(r.name()))
	switch op {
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

func (r record) editField(s *step.Steps, e pipeline.Event) error {
	switch r.op() &^ onEmitted {
	case opSetField:
		return s.SetField(e, r.name(), r.value())
	case opSetFieldText:
		return s.SetFieldText(e, r.name(), r.value())
	}
	return s.RemoveField(e, r.name())
}

// ApplyInit carries out the reply to sluice_init. It returns the guest's reason if that refuses the config.
func ApplyInit(reply []byte, host step.Host) (refusal string, err error) {
	checker := checker{subject: ofInit, events: 1}
	records, err := checker.check(reply, 1)
	for len(records) > 0 {
		r := first(records)
		records = records[len(r):]
		if r.op() == opCount {
			host.Count(r.name(), le.Uint64(r.value()))
		} else if refusal == "" {
			refusal = Reason(r.value())
		}
	}
	return refusal, err
}

// Reason makes text of a guest's reason for failing an event.
func Reason(reason []byte) string {
	if len(reason) == 0 {
		return "the filter gave no reason"
	}
	return strings.ToValidUTF8(string(reason[:min(len(reason), maxReasonBytes)]), "\uFFFD")
}
