package sluicetest

import (
	"encoding/json"
	"maps"

	"github.com/sluice-stream/sluice/filters/sdk/go/internal/native"
)

// What the import state_next returns.
const (
	stepEvent      = 0
	stepDone       = -1
	stepTimer      = -2
	stepClockTimer = -3
)

// host implements [native.Host]. It calls the guest once for each event or timer.
type host struct {
	guest      native.Guest
	files      map[string]string
	counters   map[string]uint64
	keepsState bool
	state      state
	result     Result

	reply reply // of the call under way
	timer slot  // the timer that is firing
	begun bool  // whether the guest has asked for the call's one step
}

// step makes one call of the guest, and adds its outcome to the result. The event may be nil.
func (h *host) step(event *Event, call func()) {
	h.reply = reply{event: event, counters: h.counters}
	h.state.fail = h.reply.fail
	h.begun = false
	before := maps.Clone(h.state.entries)
	call()
	h.applyReply()
	if h.reply.failed {
		h.state.entries = before
		h.result.Failures = append(h.result.Failures, h.reply.reason)
		return
	}
	if event != nil && !h.reply.dropped {
		h.result.Events = append(h.result.Events, *event)
	}
	h.result.Events = append(h.result.Events, h.reply.emitted...)
}

func (h *host) advanceTo(millis int64) {
	h.state.watermark = max(h.state.watermark, millis)
	for timer, due := h.state.fireTimer(); due; timer, due = h.state.fireTimer() {
		h.timer = timer
		h.step(nil, h.guest.ProcessTimers)
	}
}

// applyReply applies the records that are new, so that reads see them.
func (h *host) applyReply() { h.reply.apply(h.guest.Reply()) }

func (h *host) Next() int32 {
	if h.begun {
		h.applyReply()
		return stepDone
	}
	h.begun = true
	switch {
	case h.reply.event != nil:
		return stepEvent
	case h.timer.kind == clockTimerKind:
		return stepClockTimer
	}
	return stepTimer
}

func (h *host) TimerKey() []byte { return []byte(h.timer.key) }

func (h *host) State() native.State {
	if !h.keepsState {
		panic("the filter uses state without having called KeepState in Setup")
	}
	return &h.state
}

func (h *host) File(name string) []byte {
	if content, granted := h.files[name]; granted {
		return []byte(content)
	}
	return nil
}

func (h *host) Body() []byte {
	h.applyReply()
	return h.reply.event.bytes()
}

func (h *host) IsJSON() bool { return json.Valid(h.Body()) }

func (h *host) Field(path string) []byte {
	h.applyReply()
	value, err := getField(h.reply.event.Body, path)
	if err != nil {
		h.reply.fail(err.Error())
	}
	if value == "" || h.reply.failed {
		return nil
	}
	return []byte(value)
}
