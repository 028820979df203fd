package throttle

import (
	"strconv"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, "../../../docs/expressions.md") }

const oneAnHour = "limit = 1\nperiod = '1h'\nkey = 'body.k'\n"

func TestEachKeyHasItsLimit(t *testing.T) {
	bt.Check(t, Interceptor, oneAnHour,
		bt.Case{In: `{"k":1}`}, bt.Case{In: `{"k":2}`}, bt.Case{In: `{"k":1}`, Dropped: true},
		bt.Case{In: "no key"}, bt.Case{In: "{}", Dropped: true})
}

func TestTheExcessCanBeMarked(t *testing.T) {
	bt.Check(t, Interceptor, "limit = 2\nperiod = '1h'\nmark_header = 'over'",
		bt.Case{In: "a"}, bt.Case{In: "b"}, bt.Case{In: "c", Headers: bt.H{"over": "true"}})
}

func TestABacklogCountsByItsOwnTimesInAnyOrder(t *testing.T) {
	at := func(minute int, dropped bool) bt.Case {
		headers := bt.H{"timestamp": strconv.Itoa(1_700_000_000_000 + minute*60_000)}
		return bt.Case{In: "x", InHeaders: headers, Headers: headers, Dropped: dropped}
	}
	bt.Check(t, Interceptor, oneAnHour, at(0, false), at(59, true), at(60, false), at(30, true), at(-1, false), at(-60, true),
		at(120, false), at(180, false), at(240, false), at(181, true))
}

func TestTheKeySeenLongestAgoIsForgotten(t *testing.T) {
	bt.Check(t, Interceptor, oneAnHour+"max_keys = 2",
		bt.Case{In: `{"k":1}`}, bt.Case{In: `{"k":2}`}, bt.Case{In: `{"k":1}`, Dropped: true}, bt.Case{In: `{"k":3}`},
		bt.Case{In: `{"k":1}`, Dropped: true}, bt.Case{In: `{"k":2}`})
}

func TestCountsLastFromBatchToBatchButSpareAReplay(t *testing.T) {
	step := bt.Step(t, Interceptor, oneAnHour)
	bt.Run(t, step, agenttest.Event{Body: "x"})
	if out, _ := bt.Run(t, step, agenttest.Event{Body: "x"}); len(out) != 0 {
		t.Error("the second event passed")
	}
	result, err := step.Apply(agenttest.WithReplay(t.Context()), agenttest.Batch(agenttest.Event{Body: "x"}))
	if err != nil || result.Filtered != 0 {
		t.Error(result, err)
	}
}
