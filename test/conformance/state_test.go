//go:build integration

package conformance

import (
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// openKeeper opens a guest with the param "state" or "timers". An event's time is its header at, or else 0.
func openKeeper(t *testing.T, module, param string, changes settings) host {
	t.Helper()
	all := settings{"Params": params{param: true}, "EventTime": `headers.at ?? "0"`}
	maps.Copy(all, changes)
	return open(t, module, all)
}

func TestState(t *testing.T) {
	large := strings.Repeat("v", 200_000)
	eachGuest(t, func(t *testing.T, module string) {
		h := openKeeper(t, module, "state", nil)
		if h.Interceptor.(pipeline.HasTraits[pipeline.InterceptorTraits]).Traits().Sequential {
			t.Error("state that the host keeps is taken to be volatile")
		}
		expect(t, h.send(ask("get", "k", ""), ask("put", "k", "v"), ask("get", "k", ""), ask("put", "empty", "")), "none", "v", "v", "")
		expect(t, h.send(ask("get", "empty", "x"), ask("delete", "k", "x"), ask("get", "k", "")), "", "x", "none")
		expect(t, h.send(ask("put", "large", large), ask("get", "large", ""), ask("scan", "la", "")), large, large, "large="+large)
		expect(t, h.send(ask("add", "n", "5"), ask("add", "n", "-7"), ask("get", "n", "")), "5", "-2", "-2")

		h.send(ask("put", "p/b", "2"), ask("put", "p/a", "1"), ask("put", "p/", "0"), ask("put", "q", "3"))
		expect(t, h.send(ask("scan", "p/", ""), ask("clear", "p/", "x"), ask("scan", "p", "x"), ask("get", "q", "")), "p/=0,p/a=1,p/b=2", "x", "", "3")

		h.send(ask("put", "brief", "v", "at=1000", "ttl=500"), ask("add", "sum", "1", "at=1000", "ttl=500"))
		expect(t, h.send(ask("get", "brief", "", "at=1499"), ask("add", "sum", "1", "at=1499", "ttl=500")), "v", "2")
		expect(t, h.send(ask("get", "brief", "", "at=1500"), ask("add", "sum", "1", "at=1500")), "none", "1")
		expect(t, h.send(ask("times", "", "", "at=1200")), "1200 1500")
	})
}

func TestTheHostRefusesBadUsesOfState(t *testing.T) {
	eachGuest(t, func(t *testing.T, module string) {
		h := openKeeper(t, module, "state", nil)
		expect(t, h.send(ask("put", "k", "text"), ask("add", "k", "1"), ask("put", strings.Repeat("k", 5000), "v"), ask("timer", "k", "1")),
			"text", "failed: not an integer", "failed: 5000 bytes", "failed: timer")
		expect(t, open(t, module, nil).send(ask("get", "k", ""), ask("set-body", "next", "")), "next", "failed: state")

		_, err := tryOpen(t, module, settings{"Params": params{"state": true, "tick_ms": 250}})
		if err == nil || !strings.Contains(err.Error(), "use a clock timer") {
			t.Errorf("ticks with state give %v", err)
		}
	})
}

func TestTheWritesOfAFailedEventAreVoid(t *testing.T) {
	eachGuest(t, func(t *testing.T, module string) {
		for onError, failed := range map[string][]string{
			"dead_letter": {"3", "failed: then", "failed: then", "failed: then", "failed: then"},
			"drop":        {"3"},
			"pass":        {"10", "100", "5", "", "3"},
		} {
			h := openKeeper(t, module, "timers", settings{"OnError": onError})
			got := h.send(ask("add", "n", "1"),
				ask("add", "n", "10", "then=fail"), ask("add", "n", "100", "then=panic"),
				ask("timer", "k", "5", "then=fail"), ask("delete", "n", "", "then=panic"),
				ask("add", "n", "2", "at=9"))
			expect(t, got, append([]string{"1"}, failed...)...)
		}
	})
}

func TestTheTimeoutAppliesToOneStep(t *testing.T) {
	eachGuest(t, func(t *testing.T, module string) {
		t.Parallel()
		h := openKeeper(t, module, "state", settings{"Timeout": time.Second})
		expect(t, h.send(ask("add", "n", "1"), ask("add", "n", "10", "then=spin"), ask("add", "n", "1")), "1", "2", "failed: timed out after 1s")
	})
}

// The events fill the guest's input several times, and a timer is due before each.
func TestStateThroughALargeBatch(t *testing.T) {
	padding := "value=" + strings.Repeat("x", 2000)
	var in []request
	var want []string
	for i := range 600 {
		next := strconv.Itoa(i + 1)
		in = append(in, ask("timer", "k", next, "at="+strconv.Itoa(i), padding))
		want = append(want, next, fired("k", i+1, i+1))
	}
	eachGuest(t, func(t *testing.T, module string) {
		expect(t, openKeeper(t, module, "timers", nil).send(in...), want[:len(want)-1]...)
	})
}
