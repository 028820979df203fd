package engine_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/status"
)

const oneWay = `
	channels.c.type = "memory"
	sinks.out = { type = "capture", channel = "c", max_backoff = "5ms" }
`

const threeWays = `
	sources.in = { type = "feed", selector = "s", channels = ["a", "b", "c"], batch_size = 5 }
	channels = { a.type = "memory", b.type = "file", c = { type = "memory", capacity = 10 } }
	sinks.a = { type = "capture", channel = "a" }
	sinks.b = { type = "capture", channel = "b" }
	sinks.c = { type = "capture", channel = "c", max_backoff = "5ms" }
`

func tagged(body, header, value string) agenttest.Event {
	return agenttest.Event{Body: body, Headers: map[string]string{header: value}}
}

func TestTheChainRunsInOrderAndAccountsForEachEvent(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", oneWay+`
		sources.in = { type = "feed", interceptors = ["one", "two"], channels = "c" }
		interceptors.one = { type = "script", mark = "1", fail = "never" }
		interceptors.two = { type = "script", mark = "2", when = { topic = ["x", "y"] } }`))
	a.Feed("in", tagged("a", "topic", "y"), tagged("b", "topic", "z"), agenttest.Event{Body: "split"},
		agenttest.Event{Body: "drop"}, tagged("fail", "topic", "x"))
	stop(t, a)

	wantBodies(t, a.Received("out"), "a12", "b1", "split1", "half")
	if got := a.Status().Total; got != (status.Account{In: 5, Added: 1, Out: 4, Filtered: 1, DeadLettered: 1}) {
		t.Errorf("the account is %+v", got)
	}
	letters := a.DeadLetters()
	want := agenttest.DeadLetter{Event: tagged("fail1", "topic", "x"), Source: "in", Stage: "interceptor two", Reason: "told to"}
	want.ID = letters[0].ID
	if !reflect.DeepEqual(letters, []agenttest.DeadLetter{want}) {
		t.Errorf("the dead letters are %+v", letters)
	}
}

func TestAStatefulStepSeesEventsInOrderAndGetsALastTick(t *testing.T) {
	t.Parallel()
	for _, every := range []string{"1ms", "1h"} {
		a := agenttest.Start(t, setup("", oneWay+`
			sources.in = { type = "feed", interceptors = ["before", "window", "after"], channels = "c", batch_size = 3 }
			interceptors = { before.type = "script", window = { type = "window", every = "`+every+`" }, after = { type = "script", mark = " " } }`))
		a.Feed("in", agenttest.Lines(numbered(3000)...)...)
		if every == "1ms" {
			a.Await("out", 1)
		}
		stop(t, a)
		wantBodies(t, agenttest.Lines(strings.Fields(strings.Join(agenttest.Bodies(a.Received("out")), ""))...), numbered(3000)...)
	}
}

func TestAStepThatCannotWorkHoldsTheSourceUntilItIsReleased(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", oneWay+`
		sources.in = { type = "feed", interceptors = "parse", channels = "c" }
		interceptors.parse = { type = "script", mark = "!", held = true }`))
	a.Feed("in", agenttest.Lines("a")...)
	agenttest.Eventually(t, "health is red", func() bool { return a.Component("parse").Health != nil })
	if err := adminOf(t, a).Remote().Release(t.Context(), "prase"); err == nil || !strings.Contains(err.Error(), `did you mean "parse"`) {
		t.Errorf("Release: %v", err)
	}
	if err := adminOf(t, a).Remote().Release(t.Context(), "parse"); err != nil {
		t.Fatal(err)
	}
	wantBodies(t, a.Await("out", 1), "a!")
	if a.Component("parse").Health != nil {
		t.Error("health is still red")
	}
}

func TestMultiplexing(t *testing.T) {
	t.Parallel()
	for rest, c := range map[string]struct {
		b             []string
		filtered, bad int64
	}{
		`default = "b"`:             {[]string{"1", "3", "4", "5"}, 0, 0},
		`unrouted = "drop"`:         {[]string{"1"}, 2, 0},
		`unrouted = "dead_letter" `: {[]string{"1"}, 0, 2},
	} {
		a := agenttest.Start(t, setup("", threeWays+`
			selectors.s = { type = "multiplexing", header = "h", mapping = { x = ["a", "b"], y = "a" }, optional = { y = "c", z = "c" }, `+rest+` }`))
		a.Feed("in", tagged("1", "h", "x"), tagged("2", "h", "y"), tagged("3", "h", "z"), tagged("4", "h", "X"), agenttest.Event{Body: "5"})
		agenttest.Eventually(t, "the file channel is drained", func() bool { return len(a.Received("b")) == len(c.b) })
		stop(t, a)
		wantBodies(t, a.Received("a"), "1", "2")
		wantBodies(t, a.Received("b"), c.b...)
		wantBodies(t, a.Received("c"), "2", "3")
		if total := a.Status().Total; total.Filtered != c.filtered || total.DeadLettered != c.bad || len(a.DeadLetters()) != int(c.bad) {
			t.Errorf("%s: the account is %+v", rest, total)
		}
	}
}

func TestLoadBalancingSpreadsEvents(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"round_robin", "random"} {
		a := agenttest.Start(t, setup("", threeWays+`selectors.s = { type = "load_balancing", policy = "`+policy+`" }`))
		a.Feed("in", agenttest.Lines(numbered(300)...)...)
		agenttest.Eventually(t, "all is delivered", func() bool { return a.Status().Total.Out == 300 })
		for _, sink := range []string{"a", "b", "c"} {
			if n := len(a.Await(sink, 1)); policy == "round_robin" && n != 100 {
				t.Errorf("sink %s got %d events", sink, n)
			}
		}
	}
}

func TestAFullChannelHoldsTheSourceBackUnlessItIsOptional(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", threeWays+`selectors.s = { type = "replicating", optional = "c" }`))
	a.Intercept("c", down)
	a.Feed("in", agenttest.Lines(numbered(100)...)...)
	wantBodies(t, a.Await("b", 100), numbered(100)...)
	agenttest.Eventually(t, "the overflow is counted", func() bool { c := a.Component("in"); return c.Lost+a.Component("c").In == 100 })
	if lost := a.Component("in").Lost; lost < 90 {
		t.Errorf("%d events were lost", lost)
	}
	if problems := a.Status().Problems; !slices.ContainsFunc(problems, func(p status.Problem) bool { return p.Name == "loss" }) {
		t.Errorf("the problems are %v", problems)
	}
	a.Intercept("c", nil)
	if err := a.Stop(); err == nil || !strings.Contains(err.Error(), "events were lost") {
		t.Errorf("Run: %v", err)
	}

	a = agenttest.Start(t, setup("", threeWays+`selectors.s.type = "replicating"`))
	a.Intercept("c", down)
	a.Feed("in", agenttest.Lines(numbered(20)...)...)
	agenttest.Eventually(t, "the source is held", func() bool { return a.Component("in").Queued == 30 && a.Component("c").In == 10 })
	if in := a.Component("a").In; in != 10 {
		t.Errorf("a refused put stored events in another channel: it has %d", in)
	}
	a.Intercept("c", nil)
	wantBodies(t, a.Await("c", 20), numbered(20)...)
}

func TestARequestIsStoredWholeOrNotAtAll(t *testing.T) {
	a := agenttest.Start(t, setup("", `
		sources.in = { type = "requests", ack = "committed", interceptors = "mark", channels = "c" }
		interceptors.mark.type = "script"
		channels.c = { type = "memory", capacity = 10 }
		sinks.out = { type = "capture", channel = "c", max_backoff = "5ms" }`))
	in := <-requestIntake
	a.Intercept("out", down)
	for n, want := range []error{11: pipeline.ErrTooLarge, 6: nil, 7: pipeline.ErrFull} {
		if n == 6 || want != nil {
			if err := in.Submit(t.Context(), agenttest.Batch(agenttest.Lines(numbered(n)...)...)); !errors.Is(err, want) {
				t.Errorf("a request of %d events: %v", n, err)
			}
		}
	}
	a.Intercept("out", nil)
	stop(t, a)
	wantBodies(t, a.Received("out"), numbered(6)...)
	if a.Component("mark").In != 6 {
		t.Error("a refused request was filtered")
	}
}

func TestAckDeliveredWaitsForTheSinks(t *testing.T) {
	a := agenttest.Start(t, setup("", `
		sources.in = { type = "requests", ack = "delivered", channels = "c" }
		channels.c.type = "file"
		sinks.out = { type = "capture", channel = "c", max_backoff = "5ms" }`))
	in := <-requestIntake
	replied := make(chan int)
	a.Intercept("out", down)
	go func() {
		if err := in.Submit(context.Background(), agenttest.Batch(agenttest.Lines("a")...)); err != nil {
			t.Error(err)
		}
		replied <- len(a.Received("out"))
	}()
	agenttest.Eventually(t, "the sink has failed twice", func() bool { return a.Metric("out", "failed_writes") > 1 })
	a.Intercept("out", nil)
	if <-replied != 1 {
		t.Error("the reply came before the delivery")
	}
}

func TestASenderIsNotKeptWaitingForSinksThatAreDown(t *testing.T) {
	for channel, want := range map[string]error{"memory": pipeline.ErrFull, "spillable": nil} {
		a := agenttest.Start(t, setup("", `
			sources.in = { type = "requests", channels = "c" }
			channels.c.type = "`+channel+`"
			sinks.out = { type = "capture", channel = "c", max_backoff = "5ms" }`))
		in := <-requestIntake
		replied := make(chan error)
		a.Intercept("out", down)
		go func() { replied <- in.Submit(t.Context(), agenttest.Batch(agenttest.Lines("first")...)) }()
		agenttest.Eventually(t, "the sink has failed twice", func() bool { return a.Metric("out", "failed_writes") > 1 })
		if err := in.Submit(t.Context(), agenttest.Batch(agenttest.Lines("second")...)); !errors.Is(err, want) {
			t.Errorf("%s: the second request: %v", channel, err)
		}
		a.Intercept("out", nil)
		must(t, <-replied)
		if want == nil {
			wantBodies(t, a.Await("out", 2), "first", "second")
			continue
		}
		stop(t, a)
		wantBodies(t, a.Received("out"), "first")
	}
}
