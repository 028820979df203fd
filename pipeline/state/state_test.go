package state_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// A keeper is a filter made of two functions, with its store.
type keeper struct {
	state.Settings
	onEvent, onTimer func(*state.Run)

	t       *testing.T
	store   *state.Store
	changes []state.Change
	origin  string
	behind  []string
	letters []*pipeline.Batch
}

func newKeeper(t *testing.T, onEvent, onTimer func(*state.Run)) *keeper {
	t.Cleanup(clock.Freeze(time.UnixMilli(1_000_000)))
	k := &keeper{onEvent: onEvent, onTimer: onTimer, t: t, store: state.NewStore("f", 0)}
	k.Settings = state.Settings{StateLimit: 1 << 20, Lateness: 5 * time.Millisecond, MaxAhead: time.Minute, Idle: time.Minute}
	return k
}

func (k *keeper) KeptState() (*state.Settings, bool) { return &k.Settings, k.onTimer != nil }

func (k *keeper) Intercept(ctx context.Context, _ *pipeline.Batch) error {
	r := state.From(ctx)
	for {
		switch step, err := r.Next(); step {
		case state.EventStep:
			k.onEvent(r)
		case state.TimerStep:
			k.onTimer(r)
		default:
			return err
		}
	}
}

// batchOf makes an event of each line, which is a time and a body.
func batchOf(lines ...string) *pipeline.Batch {
	b := pipeline.NewBatch()
	for _, line := range lines {
		at, body, _ := strings.Cut(line, " ")
		e := b.Add([]byte(body))
		e.SetID(pipeline.DeriveID(line))
		if at != "-" {
			e.SetHeader("timestamp", []byte(at))
		}
	}
	return b
}

// try returns the bodies that come out of a batch, and then the reasons of its dead letters.
func (k *keeper) try(ctx context.Context, b *pipeline.Batch) (out []string, err error) {
	var result batches.Result
	call := state.Call{Keeper: k, Batch: b, Origin: k.origin, Behind: k.behind}
	outcome, err := k.store.Call(ctx, call, func(ctx context.Context) (err error) {
		result, err = batches.Filter{Interceptor: k, Always: true}.Apply(ctx, b)
		return err
	})
	k.changes = append(k.changes, k.store.TakeChanges(outcome.Number)...)
	for e := range b.All() {
		out = append(out, string(e.Body()))
	}
	for _, failure := range result.Failures {
		out = append(out, "failed: "+failure.Reason)
		letter := pipeline.NewBatch()
		letter.AddCopy(failure.Event)
		k.letters = append(k.letters, letter)
	}
	return out, err
}

func (k *keeper) expect(b *pipeline.Batch, want ...string) {
	k.t.Helper()
	if got, err := k.try(k.t.Context(), b); err != nil || !slices.Equal(got, want) {
		k.t.Fatalf("the output is %q (%v), want %q", got, err, want)
	}
}

func (k *keeper) restart() {
	k.store = state.NewStore("f", 0)
	for _, c := range k.changes {
		if err := k.store.Restore(c); err != nil {
			k.t.Fatal(err)
		}
	}
}

// newSessions counts the events of each body until it pauses for 10 ms. It fails the body "bad", after writing.
func newSessions(t *testing.T) *keeper {
	return newKeeper(t, func(r *state.Run) {
		e := r.Event()
		_, err := r.Add(e.Body(), 1, 0)
		if err = errors.Join(err, r.SetTimer(e.Body(), r.Time()+10, false)); err != nil || string(e.Body()) == "bad" {
			e.Fail("bad")
		}
		e.Drop()
	}, func(r *state.Run) {
		key := r.Timer().Key
		count, _ := r.Get(key)
		r.Emit(fmt.Appendf(nil, "%s=%s@%d", key, count, r.Time()))
		r.Delete(key)
	})
}

func TestOutputDoesNotDependOnBatchesOrRestarts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var lines []string
	for i := range 2000 {
		lines = append(lines, fmt.Sprint(100+i-random.IntN(8), " ", []string{"a", "b", "c", "d", "e", "f", "g", "bad"}[random.IntN(8)]))
	}
	run := func(batchSize func() int, restarts bool) (rows []string) {
		k := newSessions(t)
		for rest := lines; len(rest) > 0; {
			n := min(batchSize(), len(rest))
			b := batchOf(rest[:n]...)
			if _, err := k.try(t.Context(), b); err != nil {
				t.Fatal(err)
			}
			for e := range b.All() {
				rows = append(rows, fmt.Sprintf("%s %s", e.ID(), e.Body()))
			}
			rest = rest[n:]
			if restarts {
				k.restart()
			}
		}
		return rows
	}
	want := run(func() int { return len(lines) }, false)
	if len(want) < 100 || strings.Contains(fmt.Sprint(want), "bad=") {
		t.Fatalf("one batch gives %d rows: %q", len(want), want)
	}
	if got := run(func() int { return 1 + random.IntN(50) }, true); !slices.Equal(got, want) {
		t.Errorf("small batches with restarts give\n%q\nwant\n%q", got, want)
	}
}

func TestLateEvents(t *testing.T) {
	for policy, want := range map[string][]string{
		"dead_letter": {"a=2@105", "failed: the event came 1ms too late; raise lateness, or replay it"},
		"drop":        {"a=2@105"},
		"pass":        {"b", "a=2@105"},
		"process":     {"b=1@104", "a=2@105"},
	} {
		k := newSessions(t)
		k.Late = &policy
		k.expect(batchOf("100 a", "95 a", "94 b", "200 c"), want...)
	}
}

func TestAnEventFromTheFutureMakesNoOtherLate(t *testing.T) {
	k := newSessions(t)
	k.expect(batchOf("100 a", "4600000 a", "101 a", "200 b"),
		"a=2@111", "failed: the event's time is 1h0m0s ahead of the clock; mend its time zone, or raise max_ahead")
}

func TestAnEventWithoutATimeTakesTheLatest(t *testing.T) {
	newSessions(t).expect(batchOf("100 a", "- a", "200 b"), "a=2@110")
}

func TestEventTimeReadsAnyUnit(t *testing.T) {
	k := newKeeper(t, func(r *state.Run) { r.Event().SetBody(strconv.AppendInt(nil, r.Time(), 10)) }, nil)
	defer clock.Freeze(time.UnixMilli(1_800_000_000_000))()
	k.EventTime = "body.t"
	if err := k.Check(); err != nil {
		t.Fatal(err)
	}
	for _, value := range []string{"1700000000.25", "1700000000250", "1700000000250400", "1700000000250400000", `"2023-11-14T22:13:20.25Z"`} {
		k.expect(batchOf(`- {"t":`+value+`}`), "1700000000250")
	}
	k.expect(batchOf(`- {}`), "failed: the event has no value for event_time")
}

func TestTheWatermarkWaitsForOriginsThatAreBehind(t *testing.T) {
	k := newSessions(t)
	k.behind = []string{"first", "second"}
	k.origin = "first"
	k.expect(batchOf("100 a", "500 b"))
	k.origin = "second"
	k.expect(batchOf("101 a", "300 c"), "a=2@111")
	k.behind = nil
	k.restart()
	k.expect(batchOf())
	k.expect(batchOf("301 d"))
	k.expect(batchOf(), "c=1@310", "d=1@311")
}

func TestAQuietStreamFiresItsTimersAndMakesNothingLate(t *testing.T) {
	k := newSessions(t)
	k.expect(batchOf("100 a"))
	if k.store.Tick(t.Context(), state.Call{Keeper: k}, k.Idle-1) {
		t.Fatal("a timer is due before the stream is idle")
	}
	if !k.store.Tick(t.Context(), state.Call{Keeper: k}, 1) {
		t.Fatal("no timer is due in an idle stream")
	}
	k.expect(batchOf(), "a=1@110")
	k.expect(batchOf("101 a", "200 b"), "a=1@111")
}

func TestValuesExpireButATimerSeesThoseOfItsTime(t *testing.T) {
	k := newKeeper(t, func(r *state.Run) {
		key := r.Event().Body()
		if _, seen := r.Get(key); seen {
			r.Event().Drop()
		} else if err := errors.Join(r.Put(key, key, 20), r.SetTimer(key, r.Time()+20, false)); err != nil {
			t.Error(err)
		}
	}, func(r *state.Run) {
		value, _ := r.Get(r.Timer().Key)
		r.Emit(fmt.Appendf(nil, "timer saw %s", value))
	})
	k.expect(batchOf("100 a", "119 a", "120 a"), "a", "a")
	k.expect(batchOf("9000 b"), "timer saw a", "b")
	k.expect(batchOf("9001 b"))
	if keys := k.store.Summary().Keys; keys != 1 {
		t.Errorf("%d keys are left, want only b", keys)
	}
}

func TestScanGoesInOrderWhileKeysAreDeleted(t *testing.T) {
	k := newKeeper(t, func(r *state.Run) {
		e := r.Event()
		prefix, isScan := strings.CutPrefix(string(e.Body()), "scan ")
		if !isScan {
			if err := r.Put(e.Body(), nil, 0); err != nil {
				t.Error(err)
			}
		}
		for key, _, found := r.Scan([]byte(prefix), nil); found && isScan; key, _, found = r.Scan([]byte(prefix), key) {
			e.Emit(key)
			r.Delete(key)
		}
		e.Drop()
	}, nil)
	k.expect(batchOf("- b2", "- a", "- b", "- c", "- b1", "- scan b", "- b0", "- scan "), "b", "b1", "b2", "a", "b0", "c")
}

func TestAFullStateVoidsTheBatchUntilThereIsRoom(t *testing.T) {
	k := newSessions(t)
	k.StateLimit = 300 // less than two sessions
	k.expect(batchOf("100 a", "104 b"))
	if _, err := k.try(t.Context(), batchOf("101 a", "103 c")); err == nil || !strings.Contains(err.Error(), "state_limit") {
		t.Fatalf("a third session gives %v", err)
	}
	k.expect(batchOf("105 c", "200 d"), "a=1@110", "b=1@114", "c=1@115")
}

func TestAFullStateMakesRoomByWhatTheBatchLetsExpire(t *testing.T) {
	k := newKeeper(t, func(r *state.Run) {
		if err := r.Put(r.Event().Body(), nil, 20); err != nil {
			t.Error(err)
		}
	}, nil)
	k.StateLimit = 1
	k.expect(batchOf("100 a", "101 b"), "a", "b")
	k.expect(batchOf("200 c", "201 d"), "c", "d")
	if _, err := k.try(t.Context(), batchOf("202 e")); err == nil {
		t.Error("a full state has grown")
	}
}

func TestOneWrongTimeInABacklogMakesNoOtherLate(t *testing.T) {
	k := newSessions(t)
	k.expect(batchOf("100 a", "900000 wrong", "101 b", "102 b", "200 c"), "a=1@110", "b=2@112")
}

func TestAJumpThatLastsMovesTheWatermark(t *testing.T) {
	k := newSessions(t)
	k.expect(batchOf("100 a"))
	k.expect(batchOf(slices.Repeat([]string{"900000 b"}, 6)...), "a=1@110")
	k.restart()
	k.expect(batchOf(slices.Repeat([]string{"900000 b"}, 4)...))
	k.expect(batchOf("899990 c"), "failed: the event came 5ms too late; raise lateness, or replay it")
}

func TestReplayedEventsOfOneWindowMeet(t *testing.T) {
	k := newSessions(t)
	k.expect(batchOf("500 a"))
	if got, err := k.try(batches.WithReplay(t.Context()), batchOf("100 b", "101 b", "102 b")); err != nil || got != nil {
		t.Fatalf("the replay gives %q, %v", got, err)
	}
	k.expect(batchOf(), "b=3@112")
}

func TestTheFieldOfLogstashGivesTheTime(t *testing.T) {
	k := newKeeper(t, func(r *state.Run) { r.Event().SetBody(strconv.AppendInt(nil, r.Time(), 10)) }, nil)
	k.expect(batchOf(`- {"@timestamp":"1970-01-01T00:00:02Z"}`, `3000 {"@timestamp":"1970-01-01T00:00:02Z"}`, `- "@timestamp" {`), "2000", "3000", "3000")
}

func TestAFailedTimerIsALetterThatFiresAgain(t *testing.T) {
	k := newSessions(t)
	working := k.onTimer
	k.onTimer = func(r *state.Run) {
		working(r)
		r.FailTimer("broken")
	}
	k.expect(batchOf("100 a", "101 a", "200 b"), "failed: a timer failed: broken")
	k.onTimer = working
	if got, err := k.try(batches.WithReplay(t.Context()), k.letters[0]); err != nil || !slices.Equal(got, []string{"a=2@111"}) {
		t.Errorf("the replay gives %q, %v", got, err)
	}
}

func TestClosingTheWindowsEndsEvenIfATimerRepeats(t *testing.T) {
	k := newSessions(t)
	k.onTimer = func(r *state.Run) {
		r.Emit(fmt.Appendf(nil, "%s@%d", r.Timer().Key, r.Time()))
		if err := r.SetTimer(r.Timer().Key, r.Time()+100, false); err != nil {
			t.Error(err)
		}
	}
	k.expect(batchOf("100 a", "102 b"))
	k.store.CloseWindows()
	k.expect(batchOf(), "a@110", "b@112")
	k.expect(batchOf())
}

func TestAClearedStateStaysSoAfterARestart(t *testing.T) {
	k := newSessions(t)
	k.expect(batchOf("100 a:1", "100 a:2", "100 b"))
	if removed := k.store.Clear([]byte("a")); removed != 4 {
		t.Errorf("%d entries were removed, want two values and two timers", removed)
	}
	k.expect(batchOf())
	k.restart()
	k.expect(batchOf("200 c"), "b=1@110")
	k.store.Clear(nil)
	k.expect(batchOf())
	k.restart()
	k.expect(batchOf("50 d", "300 e"), "d=1@60")
}
