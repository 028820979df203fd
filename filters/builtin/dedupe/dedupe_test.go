package dedupe

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.StateDocs) }

const byID = "key = 'body.id'\nwithin = '1h'\n"

func wantBodies(t *testing.T, k *bt.Keeper, want ...string) {
	t.Helper()
	if !slices.Equal(k.Bodies(), want) || k.Failed != nil {
		t.Errorf("got %v, failures %q\nwant %v", k.Bodies(), k.Failed, want)
	}
}

func TestOnlyTheFirstOfAKeyPasses(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	bt.Check(t, Interceptor, byID,
		bt.Case{In: `{"id":1}`}, bt.Case{In: `{"id":2}`}, bt.Case{In: `{"id":1,"more":true}`, Dropped: true},
		bt.Case{In: `{"id":"\u0031"}`, Dropped: true},
		bt.Case{In: `{"id":9007199254740992}`}, bt.Case{In: `{"id":9007199254740993}`},
		bt.Case{In: `{"id":"` + long + `a"}`}, bt.Case{In: `{"id":"` + long + `b"}`}, bt.Case{In: `{"id":"` + long + `a"}`, Dropped: true})
}

func TestEventsWithNoKeyAreNeverDuplicates(t *testing.T) {
	for key, bodies := range map[string][]string{
		`body.id`:                       {`{}`, `{"id":null}`, `{"id":""}`, `{"id":"-"}`, `text`, `{"id":1`},
		`[body.host, body.id]`:          {`{}`, `{"host":"a"}`},
		`body.host + ":" + body.id`:     {`{}`, `{"host":"a"}`},
		`body.id ?? "none"`:             {`{}`},
		`sha256(toJSON({id: body.id}))`: {`{}`},
	} {
		for _, body := range bodies {
			bt.Check(t, Interceptor, "within = '1h'\nkey = '"+key+"'", bt.Case{In: body}, bt.Case{In: body})
		}
	}
}

func TestAKeyMayHaveSeveralPartsOrBeTheWholeText(t *testing.T) {
	bt.Check(t, Interceptor, "within = '1h'\nkey = '[body.a, body.b]'",
		bt.Case{In: `{"a":"x","b":"yz"}`}, bt.Case{In: `{"a":"xy","b":"z"}`}, bt.Case{In: `{"b":"z","a":"xy"}`, Dropped: true})
	bt.Check(t, Interceptor, "within = '1h'\nkey = 'text'", bt.Case{In: "[null] a"}, bt.Case{In: "[null] a", Dropped: true})
}

func TestAKeyMayBeAList(t *testing.T) {
	bt.Check(t, Interceptor, "within = '1h'\nkey = ['body.a', 'body.b']",
		bt.Case{In: `{"a":1,"b":1}`}, bt.Case{In: `{"a":1,"b":2}`}, bt.Case{In: `{"a":1,"b":1}`, Dropped: true},
		bt.Case{In: `{"a":1}`}, bt.Case{In: `{"a":1}`})
	bt.Refuses(t, Interceptor, "within = '1h'\nkey = []", "key")
	bt.Refuses(t, Interceptor, "within = '1h'\nkey = ''", "key")
}

func TestAMistypedKeyGetsAWarning(t *testing.T) { bt.WarnsOfNoKey(t, Interceptor, byID, `{"id":1}`) }

func TestACallThatFailsCountsNothing(t *testing.T) {
	s := bt.Store(t, Interceptor, byID+"state_limit = '1KiB'")
	var events []agenttest.Event
	for id := range 100 {
		events = append(events, agenttest.Event{Body: `{"id":` + strconv.Itoa(id) + `}`})
	}
	if _, err := s.Send(events[:99]...); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Send(events...); err == nil {
		t.Fatal("the state is not full")
	}
	_, err := s.Send(events[0])
	if got := s.Metrics.Counter("duplicates").Load(); err != nil || got != 1 {
		t.Errorf("%d duplicates (%v), want 1", got, err)
	}
}

func TestDuplicatesAndFailuresCanBeMarked(t *testing.T) {
	bt.Check(t, Interceptor, byID+"mark_header = 'again'", bt.Case{In: `{"id":1}`}, bt.Case{In: `{"id":1}`, Headers: bt.H{"again": "true"}})
	bt.Check(t, Interceptor, "within = '1h'\nkey = '1 / body.n'", bt.Case{In: `{"n":0}`, Fails: "key: "})
	bt.Refuses(t, Interceptor, "within = '1h'\nkey = 'body.'", "key")
}

func TestTheSpanCountsFromTheEventThatPassed(t *testing.T) {
	k := bt.Keep(t, Interceptor, byID)
	for _, minute := range []time.Duration{0, -1, 59, 60, 119, -90, 120} {
		k.Send(bt.At(minute*time.Minute, `{"id":1,"minute":`+strconv.Itoa(int(minute))+`}`))
	}
	wantBodies(t, k, `{"id":1,"minute":0}`, `{"id":1,"minute":60}`, `{"id":1,"minute":-90}`, `{"id":1,"minute":120}`)
}

func TestDuplicatesAreFoundAmongEventsFarBehindTheOthers(t *testing.T) {
	k := bt.Keep(t, Interceptor, byID)
	k.Send(bt.At(10*time.Hour, `{"id":1}`), bt.At(0, `{"id":2}`), bt.At(0, `{"id":2}`))
	wantBodies(t, k, `{"id":1}`, `{"id":2}`)
}

func TestKeysSurviveARestartAndThenExpire(t *testing.T) {
	k := bt.Keep(t, Interceptor, byID)
	k.Send(agenttest.Lines(`{"id":1}`)...)
	k.Restart(Interceptor, "key = 'body.id'\nwithin = '2h'")
	k.Send(agenttest.Lines(`{"id":1,"try":2}`)...)
	k.Wait(time.Hour)
	k.Send(agenttest.Lines(`{"id":1,"try":3}`)...)
	wantBodies(t, k, `{"id":1}`, `{"id":1,"try":3}`)
}

func TestAnotherKeyDoesNotMatchTheOldOnes(t *testing.T) {
	k := bt.Keep(t, Interceptor, byID)
	k.Send(agenttest.Lines(`{"id":1}`)...)
	k.Restart(Interceptor, "key = 'body.order'\nwithin = '1h'")
	k.Send(agenttest.Lines(`{"order":1}`)...)
	wantBodies(t, k, `{"id":1}`, `{"order":1}`)
}

// BenchmarkNewKeys adds a million keys to an empty state.
func BenchmarkNewKeys(b *testing.B) {
	const keys = 1_000_000
	for b.Loop() {
		dedupe := bt.Step(b, Interceptor, byID).Interceptor
		for first := 0; first < keys; first += 1000 {
			batch := pipeline.NewBatch()
			for id := first; id < first+1000; id++ {
				batch.Add([]byte(`{"id":"order-` + strconv.Itoa(id) + `"}`))
			}
			if result, err := agenttest.Apply(b.Context(), dedupe, batch); err != nil || result.Filtered > 0 {
				b.Fatal(result, err)
			}
			batch.Release()
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*keys), "ns/event")
}
