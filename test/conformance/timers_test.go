//go:build integration

package conformance

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// fired returns what a guest emits for its nth timer, if that goes by event time.
func fired(key string, at, n int) string {
	return fmt.Sprintf(`{"key":%q,"at":%d,"clock":false,"n":%d}`, key, at, n)
}

// moveTo is an event that only moves the time. It comes out as "moved".
func moveTo(at int) request { return ask("set-body", "moved", "", "at="+strconv.Itoa(at)) }

func TestEventTimeTimers(t *testing.T) {
	eachGuest(t, func(t *testing.T, module string) {
		h := openKeeper(t, module, "timers", settings{"Lateness": 10 * time.Millisecond})
		h.send(ask("timer", "b", "200"), ask("timer", "a", "100"), ask("timer", "moved", "50"), ask("timer", "moved", "300"),
			ask("timer", "gone", "60"), ask("cancel", "gone", ""), ask("cancel-clock", "a", ""))
		expect(t, h.send(moveTo(109)), "moved")
		expect(t, h.send(moveTo(210), ask("get", "fired", "", "at=200")), fired("a", 100, 1), fired("b", 200, 2), "moved", "2")
		expect(t, h.send(moveTo(199), moveTo(310)), fired("moved", 300, 3), "moved", "failed: too late")
		if n := h.counter("timers"); n != 3 {
			t.Errorf("counted %d timers", n)
		}

		h = openKeeper(t, module, "timers", nil)
		expect(t, h.send(ask("timer", "again", "5"), moveTo(5)), "5", fired("again", 5, 1), fired("again", 5, 2), fired("again", 5, 3), "moved")
	})
}

func TestClockTimers(t *testing.T) {
	later := strconv.FormatInt(time.Now().Add(time.Hour).UnixMilli(), 10)
	eachGuest(t, func(t *testing.T, module string) {
		h := openKeeper(t, module, "timers", nil)
		h.send(ask("clock-timer", "later", later), ask("clock-timer", "past", "7"))
		expect(t, h.send(), strings.Replace(fired("past", 7, 1), "false", "true", 1))
		expect(t, h.send())
	})
}

func TestATimerThatFailsIsVoid(t *testing.T) {
	eachGuest(t, func(t *testing.T, module string) {
		for onError, letters := range map[string][]string{"dead_letter": {"failed: bad timer", "failed: bad timer"}, "pass": nil} {
			h := openKeeper(t, module, "timers", settings{"OnError": onError})
			h.send(ask("timer", "first", "1"), ask("timer", "fail", "2"), ask("timer", "panic", "3"), ask("timer", "last", "4"))
			expect(t, h.send(moveTo(4)), append([]string{fired("first", 1, 1), fired("last", 4, 2), "moved"}, letters...)...)
			if n := h.env.Metrics.Counter("wasm_failed_events").Load(); n != 2 {
				t.Errorf("with on_error = %q, %d failures are counted", onError, n)
			}
		}
	})
}
