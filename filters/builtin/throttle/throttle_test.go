package throttle

import (
	"slices"
	"testing"
	"time"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/clock"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.StateDocs) }

const oneAnHour = "limit = 1\nperiod = '1h'\nkey = 'body.k'\n"

func TestEachKeyHasItsLimit(t *testing.T) {
	t.Cleanup(clock.Freeze(bt.Noon))
	bt.Check(t, Interceptor, oneAnHour,
		bt.Case{In: `{"k":1}`}, bt.Case{In: `{"k":2}`}, bt.Case{In: `{"k":1}`, Dropped: true},
		bt.Case{In: "no key"}, bt.Case{In: "{}", Dropped: true})
}

func TestAKeyMayBeAList(t *testing.T) {
	t.Cleanup(clock.Freeze(bt.Noon))
	bt.Check(t, Interceptor, "limit = 1\nperiod = '1h'\nkey = ['body.a', 'body.b']",
		bt.Case{In: `{"a":1,"b":1}`}, bt.Case{In: `{"a":1,"b":2}`}, bt.Case{In: `{"a":1,"b":1}`, Dropped: true})
}

func TestAMistypedKeyGetsAWarning(t *testing.T) {
	bt.WarnsOfNoKey(t, Interceptor, oneAnHour, `{"k":1}`)
}

func TestTheExcessCanBeMarked(t *testing.T) {
	t.Cleanup(clock.Freeze(bt.Noon))
	bt.Check(t, Interceptor, "limit = 2\nperiod = '1h'\nmark_header = 'over'",
		bt.Case{In: "a"}, bt.Case{In: "b"}, bt.Case{In: "c", Headers: bt.H{"over": "true"}})
}

func TestABacklogCountsByItsOwnTimesInAnyOrder(t *testing.T) {
	k := bt.Keep(t, Interceptor, oneAnHour)
	for _, minute := range []time.Duration{0, 59, 60, 30, -1, -60, 120, 240, 180, 181} {
		k.Send(bt.At(minute*time.Minute, (minute * time.Minute).String()))
	}
	if want := []string{"0s", "1h0m0s", "-1m0s", "2h0m0s", "4h0m0s", "3h0m0s"}; !slices.Equal(k.Bodies(), want) {
		t.Errorf("got %v, want %v", k.Bodies(), want)
	}
}

func TestCountsSurviveARestartButSpareAReplay(t *testing.T) {
	k := bt.Keep(t, Interceptor, oneAnHour)
	k.Send(agenttest.Lines("first")...)
	k.Restart(Interceptor, oneAnHour)
	k.Send(agenttest.Lines("second")...)
	k.Replay(agenttest.Lines("replayed")...)
	k.Wait(time.Hour)
	k.Send(agenttest.Lines("next hour")...)
	if want := []string{"first", "replayed", "next hour"}; !slices.Equal(k.Bodies(), want) {
		t.Errorf("got %v, want %v", k.Bodies(), want)
	}
}

func TestStateLastsFromOneApplyToTheNext(t *testing.T) {
	t.Cleanup(clock.Freeze(bt.Noon))
	throttle := bt.Step(t, Interceptor, oneAnHour).Interceptor
	for want := range 2 {
		result, err := agenttest.Apply(t.Context(), throttle, agenttest.Batch(agenttest.Lines("x")...))
		if err != nil || result.Filtered != want {
			t.Errorf("call %d: %+v, %v", want+1, result, err)
		}
	}
}
