package engine_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func group(keys string) string {
	return `
		sources.in = { type = "feed", channels = "c" }
		channels.c.type = "memory"
		sinks.first = { type = "capture", channel = "c", batch_size = 10, timeout = "TIMEOUT" }
		sinks.second = { type = "capture", channel = "c", batch_size = 10 }
		sink_groups.g = { sinks = ["first", "second"], ` + keys + ` }`
}

func startGroup(t *testing.T, timeout, keys string) *agenttest.Agent {
	return agenttest.Start(t, setup("", strings.Replace(group(keys), "TIMEOUT", timeout, 1)))
}

func TestASinkThatIsDownSaysSoOnceAndLosesNothing(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", oneWay+`sources.in = { type = "feed", channels = "c", batch_size = 7 }`))
	a.Intercept("out", down)
	a.Feed("in", agenttest.Lines(numbered(100)...)...)
	agenttest.Eventually(t, "it has failed often", func() bool { return a.Metric("out", "failed_writes") >= 5 })
	a.Intercept("out", func(context.Context, *pipeline.Batch) error { a.Intercept("out", nil); panic("a bug") })
	wantBodies(t, a.Await("out", 100), numbered(100)...)
	stop(t, a)
	if log := a.Log(); strings.Count(log, "delivery is failing") != 1 || strings.Count(log, "delivery works again") != 1 {
		t.Errorf("the log is\n%s", log)
	}
}

func TestOnlyEventsThatTheDestinationDidNotTakeAreSentAgain(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", oneWay+`sources.in = { type = "feed", channels = "c" }`))
	a.Intercept("out", func(ctx context.Context, b *pipeline.Batch) error {
		var outcomes pipeline.Outcomes // takes one event of each write
		for i := 1; i < b.Len(); i++ {
			outcomes.Retry(i, errDown)
		}
		if string(b.At(0).Body()) == "bad" {
			outcomes.Reject(0, "no")
		}
		return outcomes.Err()
	})
	a.Feed("in", agenttest.Lines("a", "bad", "b", "bad", "c")...)
	stop(t, a)
	wantBodies(t, a.Received("out"), "a", "b", "c")
	if letters := a.DeadLetters(); len(letters) != 2 || letters[0].Stage != "sink out" || letters[0].Source != "in" {
		t.Errorf("the dead letters are %+v", letters)
	}
}

func TestFailoverUsesTheSpareAndReturns(t *testing.T) {
	t.Parallel()
	a := startGroup(t, "1m", `processor = "failover", max_penalty = "20ms"`)
	a.Feed("in", agenttest.Lines(numbered(50)...)...)
	a.Await("first", 50)
	a.Intercept("first", down)
	a.Feed("in", agenttest.Lines(numbered(100)[50:]...)...)
	a.Await("second", 50)
	agenttest.Eventually(t, "the spare is active", func() bool { return a.Component("second").Active })

	a.Intercept("first", nil)
	sent := 100
	agenttest.Eventually(t, "traffic returns", func() bool {
		sent++
		a.Feed("in", agenttest.Lines("more")...)
		return len(a.Received("first")) > 50
	})
	stop(t, a)
	if got := len(a.Received("first")) + len(a.Received("second")); got != sent || a.Component("first").Health != nil {
		t.Errorf("%d of %d events arrived; health: %v", got, sent, a.Component("first").Health)
	}
}

func TestThePenaltyGrows(t *testing.T) {
	backoff := pipeline.Backoff{Min: 1000, Max: 5000}
	for _, most := range []int64{1000, 2000, 4000, 5000, 5000} {
		if got := int64(backoff.Next()); got > most || got < most*4/5 {
			t.Errorf("a delay is %d, want about %d", got, most)
		}
	}
}

func TestASinkThatHangsFailsAtItsDeadlineAndKeepsItsBatch(t *testing.T) {
	t.Parallel()
	a := startGroup(t, "20ms", `processor = "failover", max_penalty = "1ms"`)
	wake := make(chan struct{})
	seen := make(chan []agenttest.Event, 1)
	var calls atomic.Int32
	a.Intercept("first", func(_ context.Context, b *pipeline.Batch) error {
		if calls.Add(1) == 1 {
			<-wake
			seen <- agenttest.EventsOf(b)
		}
		return errDown
	})
	sent := 0
	for part := range slices.Chunk(numbered(500), 10) {
		a.Feed("in", agenttest.Lines(part...)...)
		sent += len(part)
		a.Await("second", sent)
	}
	if calls.Load() != 1 || !strings.Contains(a.Log(), "no answer within the timeout of 20ms") {
		t.Errorf("the hung sink was called %d times; the log is\n%s", calls.Load(), a.Log())
	}
	close(wake)
	wantBodies(t, <-seen, numbered(10)...)
}

func TestLoadBalancedSinksWorkAtTheSameTime(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"round_robin", "random"} {
		a := startGroup(t, "1m", `processor = "load_balance", policy = "`+policy+`"`)
		var both sync.WaitGroup
		both.Add(2)
		for _, sink := range []string{"first", "second"} {
			arrive := sync.OnceFunc(both.Done)
			a.Intercept(sink, func(context.Context, *pipeline.Batch) error { arrive(); both.Wait(); return nil })
		}
		a.Feed("in", agenttest.Lines(numbered(100)...)...)
		agenttest.Eventually(t, "all is delivered", func() bool { return a.Status().Total.Out == 100 })

		before := len(a.Received("second"))
		a.Intercept("first", down)
		a.Feed("in", agenttest.Lines(numbered(100)...)...)
		a.Await("second", before+100)
		stop(t, a)
	}
}
