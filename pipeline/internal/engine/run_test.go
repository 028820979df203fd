package engine_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func numbered(n int) (bodies []string) {
	for i := range n {
		bodies = append(bodies, fmt.Sprint(i))
	}
	return bodies
}

func wantBodies(t *testing.T, got []agenttest.Event, want ...string) {
	t.Helper()
	if bodies := agenttest.Bodies(got); !slices.Equal(bodies, want) {
		t.Fatalf("got %d events %.20q, want %d %.20q", len(bodies), bodies[:min(len(bodies), 20)], len(want), want[:min(len(want), 20)])
	}
}

func stop(t *testing.T, a *agenttest.Agent) {
	t.Helper()
	if err := a.Stop(); err != nil {
		t.Fatal(err)
	}
}

func TestEventsKeepTheirOrderThroughEachChannel(t *testing.T) {
	for _, channel := range []string{"memory", "file", "spillable"} {
		t.Run(channel, func(t *testing.T) {
			a := agenttest.Start(t, agenttest.Setup{Config: `
				sources.in = { type = "feed", channels = "c", batch_size = 70 }
				channels.c = { type = "` + channel + `", capacity = 500 }
				sinks.out = { type = "capture", channel = "c", batch_size = 33 }`})
			want := numbered(10_000)
			a.Feed("in", agenttest.Lines(want...)...)
			wantBodies(t, a.Await("out", len(want)), want...)
			stop(t, a)
		})
	}
}

func TestAFailedSourceIsRestartedWhereItWas(t *testing.T) {
	t.Parallel()
	a := agenttest.Drain(t, setup("", `
		sources.in = { type = "counter", to = 100, fail_at = [30, 60], batch_size = 10, channels = "c" }
		channels.c.type = "memory"
		sinks.out = { type = "capture", channel = "c" }`))
	wantBodies(t, a.Received("out"), numbered(100)...)
	restarts := a.Metric("in", "restarts")
	log := a.Log()
	if restarts != 2 || strings.Count(log, "reading is failing") != 1 {
		t.Errorf("%d restarts, and the log is\n%s", restarts, log)
	}
}

// stalled is an agent whose only sink takes the first 20 events and then goes down.
func stalled(t *testing.T, dir, config string) *agenttest.Agent {
	t.Helper()
	return agenttest.Start(t, setup(dir, `
		agent.shutdown_timeout = "50ms"
		sinks.out = { type = "picky", takes = 20, channel = "c", batch_size = 10, max_backoff = "10ms" }
		`+config))
}

func TestStoppingWithTheSinkDownLosesNothingThatCanBeReadAgain(t *testing.T) {
	t.Parallel()
	for _, channel := range []string{`type = "memory"`, `type = "file"`, `type = "spillable", memory_capacity = 30`} {
		dir := t.TempDir()
		config := `
			sources.in = { type = "counter", to = 1000, batch_size = 10, channels = "c" }
			channels.c = { capacity = 100, ` + channel + ` }
			`
		a := stalled(t, dir, config)
		agenttest.Eventually(t, "the channel is about full and the sink failing", func() bool {
			return a.Component("c").Queued >= 75 && a.Component("out").Health != nil && a.Component("in").Queued > 0
		})
		stop(t, a)
		if total := a.Status().Total; total.Out != 20 || total.Lost != 0 || total.In == 1000 {
			t.Errorf("%s: the account is %+v", channel, total)
		}

		a = agenttest.Drain(t, setup(dir, config+`sinks.out = { type = "capture", channel = "c" }`))
		wantBodies(t, a.Received("out"), numbered(1000)[20:]...)
	}
}

func TestAStopKeepsAnOptionalMemoryChannel(t *testing.T) {
	t.Parallel()
	config := func(sink string) string {
		return `sources.in = { type = "counter", to = 3, selector = "s", channels = ["c", "debug"] }
			selectors.s = { type = "replicating", optional = "debug" }
			channels = { c.type = "file", debug.type = "memory" }
			sinks = { out = { type = "capture", channel = "c" }, debug = { type = "` + sink + `", channel = "debug" } }`
	}
	a := agenttest.Start(t, setup("", "agent.shutdown_timeout = '1ms'\n"+config("picky")))
	agenttest.Eventually(t, "memory holds them", func() bool { return a.Component("debug").Queued == 3 })
	stop(t, a)
	wantBodies(t, agenttest.Drain(t, setup(a.Dir, config("capture"))).Received("debug"), numbered(3)...)
}

// broker is a source whose position is kept upstream, in brokerPosition.
type broker struct{}

var brokerPosition = make(chan int64, 1)

func (*broker) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Rewound}
}

func (*broker) Run(ctx context.Context, in pipeline.Intake) error {
	origin := in.Origin("partition")
	err := origin.Send(ctx, agenttest.Batch(agenttest.Lines("record")...), 1)
	<-ctx.Done()
	in.Settle()
	brokerPosition <- origin.Safe()
	return err
}

func TestABrokerIsNotToldOfEventsThatAreOnlySavedFromMemory(t *testing.T) {
	s := setup("", `agent.shutdown_timeout = "1ms"
		sources = { in = { type = "feed", channels = "c" }, topic = { type = "broker", channels = "c" } }
		channels.c.type = "memory"
		sinks.out = { type = "picky", channel = "c" }`)
	s.Components = append(s.Components, pipeline.DefineSource[broker]("broker", ""))
	a := agenttest.Start(t, s)
	agenttest.Eventually(t, "memory holds the record", func() bool { return a.Component("c").Queued == 1 })
	stop(t, a)
	if position := <-brokerPosition; position != 0 {
		t.Errorf("the broker was told %d", position)
	}
}

func TestStoppingWithTheSinkDownSavesWhatCannotBeReadAgain(t *testing.T) {
	t.Parallel()
	for _, channel := range []string{`type = "memory"`, `type = "file"`, `type = "spillable", memory_capacity = 1`} {
		config := `
			sources.in = { type = "feed", batch_size = 10, channels = "c" }
			channels.c = { capacity = 100, ` + channel + ` }
			`
		a := stalled(t, "", config)
		a.Feed("in", agenttest.Lines(numbered(140)...)...) // the last of them wait for room
		agenttest.Eventually(t, "the sink is down", func() bool { return a.Component("out").Health != nil })
		stop(t, a)

		a = agenttest.Drain(t, setup(a.Dir, config+`sinks.out = { type = "capture", channel = "c" }`))
		wantBodies(t, a.Received("out"), numbered(140)[20:]...)
		if again := agenttest.Drain(t, setup(a.Dir, config+`sinks.out = { type = "capture", channel = "c" }`)); again.Received("out") != nil {
			t.Errorf("%s: a third run delivered %d events", channel, len(again.Received("out")))
		}
	}
}

func TestEventsThatAFilterHoldsAtAStopGoOnAtTheNextStart(t *testing.T) {
	t.Parallel()
	config := func(held string) string {
		return "agent.shutdown_timeout = '10ms'\n" +
			chain(`interceptors = { one = { type = "script", mark = "1" }, two = { type = "script", mark = "2", held = `+held+` } }`)
	}
	a := agenttest.Start(t, setup("", config("true")))
	a.Feed("in", agenttest.Lines("a", "b")...)
	agenttest.Eventually(t, "the filter holds them", func() bool { return a.Component("two").Health != nil })
	stop(t, a)

	a = agenttest.Drain(t, setup(a.Dir, strings.Replace(config("false"), "10ms", "1h", 1)))
	wantBodies(t, a.Received("out"), "a12", "b12")
	if letters := a.DeadLetters(); letters != nil {
		t.Errorf("left: %+v", letters)
	}
}

func TestIDsRepeatOnRedeliveryUnlessSalted(t *testing.T) {
	t.Parallel()
	ids := func(salt string) agenttest.Event {
		return agenttest.Drain(t, setup("", `
			sources.in = { type = "counter", to = 1, channels = "c", id_salt = "`+salt+`" }
			channels.c.type = "file"
			sinks.out = { type = "capture", channel = "c" }`)).Received("out")[0]
	}
	first := ids("")
	again := ids("")
	salted := ids("2")
	if first.ID != again.ID || first.ID == salted.ID {
		t.Errorf("the ids are %s, %s and %s", first.ID, again.ID, salted.ID)
	}
}

func TestASecondAgentOnADataDirNamesTheFirst(t *testing.T) {
	t.Parallel()
	first := agenttest.Start(t, setup("", `
		sources.in = { type = "feed", channels = "c" }
		channels.c.type = "memory"
		sinks.out = { type = "capture", channel = "c" }`))
	if err := first.Run(t.Context()); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("in use by process %d", os.Getpid())) {
		t.Errorf("Run: %v", err)
	}
}

func TestBuiltinsAreDocumented(t *testing.T) {
	for _, d := range admin.Builtins() {
		agenttest.CheckSample(t, d, "../../../docs/configuration.md")
	}
}

// The race detector is this test's other check.
func TestStatusCanBeReadWhileTheAgentStops(t *testing.T) {
	t.Parallel()
	for _, channel := range []string{"memory", "file", "spillable"} {
		for range 5 {
			a := agenttest.Start(t, agenttest.Setup{Config: `
				sources.in = { type = "feed", channels = "c" }
				channels.c.type = "` + channel + `"
				sinks.out = { type = "capture", channel = "c" }`})
			a.Feed("in", agenttest.Lines("one")...)
			stopped := make(chan error, 1)
			go func() { stopped <- a.Stop() }()
			for len(stopped) == 0 {
				if total := a.Status().Total; total.Lost != 0 {
					t.Fatalf("%s: the account is %+v", channel, total)
				}
			}
			if err := <-stopped; err != nil {
				t.Fatal(err)
			}
		}
	}
}
