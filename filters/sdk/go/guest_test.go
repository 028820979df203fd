package sluice

import (
	"errors"
	"strings"
	"testing"
)

// guestWith returns a guest whose input is one event with the body "a".
func guestWith(process func(*Event) error) (*guest, span) {
	g := &guest{filter: Filter{Process: process}}
	batch := span{g.input.reserve(64), 1}
	table[rawEvent](&g.input, batch)[0].body = span{batch.ptr + 16, 1}
	g.input.buffer[16] = 'a'
	return g, batch
}

func TestRecordsFollowTheABI(t *testing.T) {
	g, batch := guestWith(func(e *Event) error {
		e.Emit(e.Body()).SetHeader("n", []byte("12"))
		return errors.New("why")
	})
	g.init(span{})
	g.process(batch)
	const want = "\x00\x00\x00\x00\x08\x00\x00\x00\x01\x00\x00\x00a" +
		"\x00\x00\x00\x00\x05\x01\x01\x00\x02\x00\x00\x00n12" +
		"\x00\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00why"
	if got := string(g.reply.buffer[:g.reply.replyLen]); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEditsAllocateNothing(t *testing.T) {
	g, batch := guestWith(func(e *Event) error {
		e.WriteBody(func(b []byte) []byte { return AppendJSONString(b, e.Body()) })
		e.SetHeader("text", JSON(e.Body()).Get("").Text())
		e.Count("events", 1)
		return nil
	})
	if n := testing.AllocsPerRun(100, func() { g.process(batch) }); n != 0 {
		t.Errorf("%v allocations per event", n)
	}
}

func TestTicksReachTheFilter(t *testing.T) {
	var last bool
	g := guest{filter: Filter{Tick: func(tick *Tick) { last = tick.Last() }}}
	g.tick(true)
	if !last {
		t.Error("the last tick is not marked")
	}
}

func TestAPanicInSetupRefusesTheConfig(t *testing.T) {
	g, _ := guestWith(func(*Event) error { return nil })
	g.filter.Setup = func(*Setup) error { panic(errors.New("no table")) }
	g.init(span{})
	if got := string(g.reply.buffer[:g.reply.replyLen]); got[4] != byte(opFail) || !strings.Contains(got, "panic: no table (at ") {
		t.Errorf("got %q", got)
	}
}
