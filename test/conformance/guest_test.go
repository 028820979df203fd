//go:build integration

package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestActions(t *testing.T) {
	lookup := filepath.Join(t.TempDir(), "hosts")
	must(t, os.WriteFile(lookup, []byte("a,b\n"), 0o600))
	cases := map[event][]string{
		{"", "", "as it is"}:      {"as it is"},
		{"", "", missing}:         {missing},
		{"dance", "", ""}:         {"failed: unknown action"},
		{"drop", "", "x"}:         nil,
		{"fail", "why", "x"}:      {"failed: why"},
		{"describe", "", missing}: {"missing"},
		{"describe", "", ""}:      {"0"},
		{"set-body", "", missing}: {""},
		{"set-body", "\xff", "x"}: {"\xff"},
		{"remove-body", "", "x"}:  {missing + " has-body=false"},
		{"repeat", "99999", "ab"}: {strings.Repeat("ab", 99999)},
		{"edit", "new", "x"}:      {"new a=new b=new had-gone=false"},
		{"headers", "old", "x"}:   {"added=1,arg=new added=1"},
		{"route", "b,a", "x"}:     {"x >a >b"},
		{"split", "", "p,,q"}:     {"p part=0", " part=1", "q part=2"},
		{"family", "", "x"}:       {"x late=1 >a", "first >a >b", missing + " late=1 >a"},
		{"param", "", ""}:         {`["hi",3]`},
		{"count", "7", "x"}:       {"x"},
		{"log", "hello", "x"}:     {"x"},
		{"lookup", "hosts", ""}:   {"a,b\n"},
		{"lookup", "other", ""}:   {"failed: other"},
	}
	eachGuest(t, func(t *testing.T, module string) {
		h := open(t, module, settings{"Params": params{"greeting": []any{"hi", 3}}, "Files": params{"hosts": lookup}})
		for in, want := range cases {
			expect(t, h.run(in), want...)
		}
		if h.counter("things") != 7 || h.counter("failures") != 1 || h.counter("setups") < 1 {
			t.Errorf("counters: %v", h.env.Metrics.Read())
		}
		for _, level := range []string{"DEBUG", "INFO", "WARN", "ERROR"} {
			if !slices.ContainsFunc(strings.Split(h.log.String(), "\n"), func(line string) bool {
				return strings.Contains(line, "level="+level) && strings.Contains(line, "hello")
			}) {
				t.Errorf("no %s line in:\n%s", level, h.log)
			}
		}
		// One event's edits must not show in the next.
		expect(t, h.run(event{"edit", "new", "x"}, event{"headers", "", ""}, event{"describe", "", "x"}),
			"new a=new b=new had-gone=false", "added=1,arg=new added=1", "1")
	})
}

func TestClockAndRandomness(t *testing.T) {
	eachGuest(t, func(t *testing.T, module string) {
		h := open(t, module, nil)
		before := time.Now().UnixMilli()
		got := h.run(event{do: "now"}, event{do: "random"}, event{do: "random"})
		if now, _ := strconv.ParseInt(got[0], 10, 64); now < before || now > time.Now().UnixMilli() {
			t.Errorf("now is %s, soon after %d", got[0], before)
		}
		if len(got[1]) != 16 || got[1] == got[2] {
			t.Errorf("random bytes: %q", got[1:])
		}
	})
}

func TestSetUpStateAndTicks(t *testing.T) {
	eachGuest(t, func(t *testing.T, module string) {
		if _, err := tryOpen(t, module, settings{"Params": params{"refuse": "no way"}}); err == nil || !strings.Contains(err.Error(), "no way") {
			t.Errorf("a refused config gives %v", err)
		}
		for name, want := range map[string]bool{"single": true, "other": false} {
			h := open(t, module, settings{"Params": params{name: true}})
			if h.Interceptor.(pipeline.HasTraits[pipeline.InterceptorTraits]).Traits().Sequential != want {
				t.Errorf("with the param %s, sequential is not %v", name, want)
			}
		}
		h := open(t, module, settings{"Params": params{"tick_ms": 250}})
		ticker := h.Interceptor.(pipeline.Ticker)
		b := pipeline.NewBatch()
		expect(t, append(h.run(event{do: "state"}), h.run(event{do: "state"})...), "1", "2")
		for _, last := range []bool{false, false, true} {
			must(t, ticker.Tick(t.Context(), b, last))
		}
		expect(t, describe(b), "2 last=false", "0 last=true")
		if ticker.TickInterval() != 250*time.Millisecond || h.counter("windows") != 2 {
			t.Errorf("%d windows, %v apart", h.counter("windows"), ticker.TickInterval())
		}
	})
}

func TestATrapCostsOneEvent(t *testing.T) {
	eachGuest(t, func(t *testing.T, module string) {
		h := open(t, module, settings{"Timeout": 2 * time.Second})
		for action, reason := range map[string]string{"panic": "last words", "spin": "2s"} {
			var events []event
			var want []string
			for i := range 999 {
				events = append(events, event{"set-body", strconv.Itoa(i), ""})
				want = append(want, strconv.Itoa(i))
			}
			expect(t, h.run(slices.Insert(events, 500, event{action, "last words", ""})...), append(want, "failed: "+reason)...)
		}
	})
}
