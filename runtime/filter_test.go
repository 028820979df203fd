package runtime

import (
	"bytes"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestEveryOp(t *testing.T) {
	r := newRig(t).open()
	expect(t, r.run("keep", "op 1", "op 3,,new", "op 3", "op 4"), "keep", "new", "", "(missing)")
	expect(t, r.run("op 3,,b;op 5,x,1;op 5,y,2;op 5,x,3;op 6,y;op 7,all"), "b x=3 >all")
	expect(t, r.run("op 3,,p;op 5,x,1;op 8,,a;op 0x105,y,2;op 0x107,side;op 8,,b;op 0x106,x;op 0x104;op 5,z,3"),
		"p x=1 z=3", "a x=1 y=2 >side", "(missing)")
}

func TestGuestSeesHeadersAndMissingBodies(t *testing.T) {
	b := pipeline.NewBatch()
	b.Share("file", []byte("a.log"))
	b.Add([]byte("headers"))
	b.Add([]byte("headers"))
	b.Add([]byte("headers")).SetHeader("own", nil)
	b.Add(nil)
	b.Add([]byte{})
	newRig(t).open().apply(b)
	expect(t, describe(b), "file:a.log file=a.log", "file:a.log file=a.log", "file:a.log,own: file=a.log own=",
		"was missing file=a.log", " file=a.log")
}

func TestLargeBatchTakesSeveralCalls(t *testing.T) {
	padding := strings.Repeat("x", 1000)
	bodies := numbered(padding+";op 3,,n", 3000)
	bodies[1500] = strings.Repeat(padding, 3000) + ";op 3,,n 1500"
	expect(t, newRig(t).open().run(bodies...), numbered("n", 3000)...)
}

func TestParamsArriveAsText(t *testing.T) {
	r := newRig(t)
	r.Params = map[string]any{"a": `"x"`, "b": int64(3), "c": true, "d": []any{"<", 1.5}, "e": map[string]any{"k": "v"}}
	expect(t, r.open().run("params"), `params a="x" b=3 c=true d=["<",1.5] e={"k":"v"}`)
}

func TestGuestGetsOnlyWhatIsGranted(t *testing.T) {
	t.Setenv("PRIVATE", "x")
	r := newRig(t)
	long := tempFile(t, []byte("abcdefgh"))
	r.Files = map[string]pipeline.Path{"long": long, "short": tempFile(t, []byte("ab"))}
	r.Env = map[string]pipeline.Secret{"TZ": "UTC"}
	expect(t, r.open().run("lookup long", "lookup short", "lookup "+string(long), "open "+string(long), "env"),
		"8 abcd", "2 ab..", "-1 ....", "opened false", "TZ=UTC")
}

func TestClockAndRandomnessAreReal(t *testing.T) {
	before := time.Now().Add(-time.Minute)
	for _, text := range newRig(t).open().run("now") {
		if ns, _ := strconv.ParseInt(text, 10, 64); ns < before.UnixNano() || ns > time.Now().Add(time.Minute).UnixNano() {
			t.Errorf("the guest's time is %v", time.Unix(0, ns))
		}
	}
	a := newRig(t).open().run("random")
	b := newRig(t).open().run("random")
	if a[0] == b[0] {
		t.Errorf("two instances both drew %q", a[0])
	}
}

func TestLogsAreQuotedAndLimited(t *testing.T) {
	var logged bytes.Buffer
	r := newRig(t)
	r.env.Log = slog.New(slog.NewTextHandler(&logged, nil))
	r.open().run("log a\x1b[2J\nb", "print c")
	for _, want := range []string{`level=WARN msg="filter says" text="a\x1b[2J\nb"`, `level=INFO msg="filter says" text=c`} {
		if !strings.Contains(logged.String(), want) {
			t.Errorf("the log lacks %s:\n%s", want, &logged)
		}
	}
	r.run(numbered("log", 10_000)...)
	lines := int64(strings.Count(logged.String(), "\n"))
	dropped := r.metric("wasm_log_lines_dropped")
	if dropped == 0 || lines+dropped != 10_002 {
		t.Errorf("%d lines were logged and %d dropped", lines, dropped)
	}
}

func TestCountersAreNamedSafelyAndBounded(t *testing.T) {
	r := newRig(t)
	r.Counters = []string{"*"}
	r.open().run("count Bad-Lines\n", "op 2;count Bad-Lines\n", "count "+strings.Repeat("x", maxCounterBytes+1))
	r.run(numbered("count", maxCounters+9)...)
	counted := r.metric("filter_bad_lines_")
	dropped := r.metric("wasm_counts_dropped")
	if counted != 4 || dropped != 11 {
		t.Errorf("counted %d and dropped %d, want 4 and 11", counted, dropped)
	}
}

func TestACounterNamedAfterAnEventIsLeftOut(t *testing.T) {
	var logged bytes.Buffer
	r := newRig(t)
	r.env.Log = slog.New(slog.NewTextHandler(&logged, nil))
	r.Counters = []string{"status_*"}
	r.Params = map[string]any{"levels": "crit1,crit2"}
	r.open().run("count was missing", "count Status-503", "count crit2", "count card 4111", "count card 4111")
	var shown []string
	for _, reading := range r.env.Metrics.Read() {
		if name, ok := strings.CutPrefix(reading.Name, counterPrefix); ok {
			shown = append(shown, name)
		}
	}
	expect(t, shown, "crit2", "status_503", "was_missing")
	if r.metric("wasm_counts_dropped") != 2 || strings.Count(logged.String(), "name=card_4111") != 1 {
		t.Errorf("the metrics are %v, and the log is %s", r.env.Metrics.Read(), &logged)
	}

	r = newRig(t)
	r.Counters = []string{"Status-*"}
	expectMistake(r, "counters", "can match no counter")
}

func TestWhichFiltersAreStateful(t *testing.T) {
	for name, c := range map[string]struct {
		rig      rig
		workers  int
		stateful *bool
		want     bool
	}{
		"a filter with one worker":       {newRig(t), 1, nil, false},
		"a filter said to be stateful":   {newRig(t), 4, new(true), true},
		"a program":                      {newProgramRig(t, "flush"), 4, nil, true},
		"a program said to be stateless": {newProgramRig(t, "flush"), 4, new(false), false},
	} {
		r := c.rig
		r.Workers = &c.workers
		r.Stateful = c.stateful
		r.open()
		if r.Traits().Sequential != c.want || (r.workers() == 1) != (c.want || c.workers == 1) {
			t.Errorf("%s: sequential is %v, with %d workers", name, r.Traits().Sequential, r.workers())
		}
	}

	r := newRig(t)
	r.Params = map[string]any{"flags": 1}
	r.Stateful = new(false)
	expectMistake(r, "stateful", "declares state")
}

func TestTicksSeeTheOneInstance(t *testing.T) {
	r := newRig(t)
	r.Params = map[string]any{"tick_ms": 250}
	r.open()
	if !r.Traits().Sequential || r.TickInterval() != 250*time.Millisecond {
		t.Fatalf("sequential is %v, and the interval %v", r.Traits().Sequential, r.TickInterval())
	}
	b := pipeline.NewBatch()
	for _, last := range []bool{false, true} {
		r.run("a", "b")
		if err := r.Tick(t.Context(), b, last); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, describe(b), "seen 2 last=0", "seen 4 last=1")
}

func TestInstancesStayWithinWorkersAndAreFreed(t *testing.T) {
	for flags, most := range map[int]int64{0: 3, 1: 1} {
		r := newRig(t)
		r.Workers = new(3)
		r.Params = map[string]any{"flags": flags}
		r.open()
		if r.Traits().Sequential != (flags == 1) || r.metric("wasm_instances") != 0 {
			t.Fatalf("flags %d: sequential is %v, with %d instances", flags, r.Traits().Sequential, r.metric("wasm_instances"))
		}
		var running sync.WaitGroup
		for range 8 {
			running.Go(func() {
				b := batchOf(append(numbered("ok", 100), "sleep 10ms;op 1")...)
				if _, err := r.try(b); err != nil || !slices.Equal(describe(b), numbered("child", 100)) {
					t.Errorf("got %v, %v", describe(b), err)
				}
			})
		}
		running.Wait()
		if n := r.metric("wasm_instances"); n < 1 || n > most || r.metric("wasm_memory_bytes") < n<<20 {
			t.Errorf("flags %d: %d instances hold %d bytes", flags, n, r.metric("wasm_memory_bytes"))
		}
		if err := r.Close(); err != nil || r.metric("wasm_instances") != 0 || r.metric("wasm_memory_bytes") != 0 {
			t.Errorf("after Close: %v, %v", err, r.env.Metrics.Read())
		}
	}
}
