package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// topics is a sink that keeps each event under the first word of its body, in order, unless that topic is closed.
type topics struct {
	mu     sync.Mutex
	closed map[string]bool
	got    map[string][]string
}

type topicSink struct{ *topics }

func topicOf(e pipeline.Event) string { return strings.Fields(string(e.Body()))[0] }

func (topicSink) Traits() pipeline.SinkTraits { return pipeline.SinkTraits{OrderKey: topicOf} }

func (s topicSink) Write(_ context.Context, b *pipeline.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var outcomes pipeline.Outcomes
	for e := range b.All() {
		if topic := topicOf(e); s.closed[topic] {
			outcomes.Postpone(e.Index(), errDown)
		} else {
			s.got[topic] = append(s.got[topic], string(e.Body()))
		}
	}
	return outcomes.Err()
}

func (s *topics) set(topic string, closed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed[topic] = closed
}

func (s *topics) await(t *testing.T, topic string, want []string) {
	t.Helper()
	var got []string
	agenttest.Eventually(t, "topic "+topic+" has its events", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		got = slices.Clone(s.got[topic])
		return len(got) >= len(want)
	})
	wantBodies(t, agenttest.Lines(got...), want...)
}

func TestAFaultOfOneTopicHoldsBackOnlyItsOwnEventsAndKeepsTheirOrder(t *testing.T) {
	t.Parallel()
	for _, channel := range []string{`type = "memory"`, `type = "file"`, `type = "spillable", memory_capacity = 500`} {
		server := &topics{closed: map[string]bool{"b": true, "c": true}, got: map[string][]string{}}
		s := setup("", `agent.shutdown_timeout = "50ms"
			sources.in = { type = "feed", channels = "c", batch_size = 70 }
			channels.c = { `+channel+` }
			sinks.out = { type = "topics", channel = "c", batch_size = 33, max_backoff = "2ms" }`)
		s.Components = append(s.Components, pipeline.Definition{Kind: pipeline.KindSink, Type: "topics", New: func() any { return &topicSink{server} }})
		a := agenttest.Start(t, s)
		want := map[string][]string{}
		feed := func(n int) {
			var bodies []string
			for i := range n {
				topic := []string{"a", "b", "a", "c", "c"}[i%5]
				bodies = append(bodies, fmt.Sprint(topic, " ", len(want[topic])))
				want[topic] = append(want[topic], bodies[i])
			}
			a.Feed("in", agenttest.Lines(bodies...)...)
		}
		feed(2000)
		server.await(t, "a", want["a"])
		agenttest.Eventually(t, "health says why", func() bool { return strings.Contains(fmt.Sprint(a.Component("out").Health), errDown.Error()) })
		server.set("b", false) // while more are coming
		feed(2000)
		server.await(t, "b", want["b"])
		stop(t, a)

		server.set("c", false)
		s.Dir = a.Dir
		s.Config = strings.Replace(s.Config, "50ms", "1h", 1)
		a = agenttest.Drain(t, s)
		for topic, bodies := range want {
			server.await(t, topic, bodies)
		}
		if letters := a.DeadLetters(); letters != nil {
			t.Errorf("%s: %d dead letters", channel, len(letters))
		}
	}
}

// suspecting refuses the events that start with "bad", or every event while broken is set.
func suspecting(wait time.Duration, broken *atomic.Bool) func(context.Context, *pipeline.Batch) error {
	return func(_ context.Context, b *pipeline.Batch) error {
		var outcomes pipeline.Outcomes
		all := broken.Load()
		for e := range b.All() {
			if all || strings.HasPrefix(string(e.Body()), "bad") {
				outcomes.Suspect(e.Index(), errDown, wait)
			}
		}
		return outcomes.Err()
	}
}

const suspectsConfig = `
	sources.in = { type = "feed", channels = "c", batch_size = 50 }
	channels.c = { type = "memory", capacity = 1000 }
	sinks.out = { type = "capture", channel = "c", max_backoff = "2ms" }`

func awaitAttempts(t *testing.T, a *agenttest.Agent, more int64) {
	want := a.Metric("out", "attempted_events") + more
	agenttest.Eventually(t, "they are tried again", func() bool { return a.Metric("out", "attempted_events") >= want })
}

func TestASuspectBecomesALetterOnlyOnceTheSinkHasTakenOthers(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", suspectsConfig))
	a.Intercept("out", suspecting(0, new(atomic.Bool)))
	a.Feed("in", agenttest.Lines("bad 1")...)
	awaitAttempts(t, a, 5)
	if letters := a.DeadLetters(); letters != nil || a.Component("out").Health == nil {
		t.Fatalf("with no evidence the letters are %+v, and health says %v", letters, a.Component("out").Health)
	}
	a.Feed("in", agenttest.Lines("good")...)
	agenttest.Eventually(t, "it is a letter", func() bool { return a.Status().DeadLetters.Events == 1 })
	a.Feed("in", agenttest.Lines("bad 2")...) // the delivery just before it is evidence too
	agenttest.Eventually(t, "all is well", func() bool { return a.Status().DeadLetters.Events == 2 && a.Status().Problems == nil })
	wantBodies(t, a.Received("out"), "good")
}

func TestAServerThatTakesNothingDeadLettersNoStream(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", suspectsConfig))
	var broken atomic.Bool
	a.Intercept("out", suspecting(0, &broken))
	a.Feed("in", agenttest.Lines("first")...)
	a.Await("out", 1)
	broken.Store(true)
	a.Feed("in", agenttest.Lines(numbered(900)...)...)
	awaitAttempts(t, a, 3000)
	broken.Store(false)
	got := agenttest.Bodies(a.Await("out", 901))
	stop(t, a)
	if letters := a.DeadLetters(); letters != nil || len(got) != 901 {
		t.Errorf("%d events arrived, and %d are dead letters", len(got), len(letters))
	}
}

func TestSuspectsGetTheirTimeUnlessTheyWouldFillTheChannel(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", suspectsConfig))
	a.Intercept("out", suspecting(time.Hour, new(atomic.Bool)))
	a.Feed("in", agenttest.Lines("bad", "good")...)
	awaitAttempts(t, a, 5)
	if letters := a.DeadLetters(); letters != nil {
		t.Fatalf("before its time, the letters are %+v", letters)
	}
	a.Feed("in", agenttest.Lines(slices.Repeat([]string{"bad", "good"}, 3000)...)...)
	a.Await("out", 3001)
	a.Intercept("out", nil)
	stop(t, a)
	delivered := len(a.Received("out"))
	letters := len(a.DeadLetters())
	if letters == 0 || delivered+letters != 6002 {
		t.Errorf("%d events arrived, and %d are dead letters", delivered, letters)
	}
}

func TestAGroupOffersAPostponedEventToItsOtherSink(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", `
		sources.in = { type = "feed", channels = "c" }
		channels.c.type = "memory"
		sinks = { main = { type = "capture", channel = "c" }, spare = { type = "capture", channel = "c" } }
		sink_groups.g = { processor = "failover", sinks = ["main", "spare"] }`))
	a.Intercept("main", suspecting(time.Hour, new(atomic.Bool)))
	a.Feed("in", agenttest.Lines("bad", "good")...)
	wantBodies(t, a.Await("spare", 1), "bad")
	stop(t, a)
	wantBodies(t, a.Received("main"), "good")
}

func TestADrainEndsAlthoughItsLastEventsAreAllRefused(t *testing.T) {
	t.Parallel()
	s := setup("", `
		sources.in = { type = "counter", to = 100, batch_size = 10, channels = "c" }
		channels.c.type = "memory"
		sinks.out = { type = "doubting", channel = "c", batch_size = 10, max_backoff = "10ms" }`)
	s.Components = append(s.Components, pipeline.DefineSink[doubting]("doubting", ""))
	a := agenttest.Drain(t, s)
	if letters := a.DeadLetters(); len(letters) != 90 || strings.Count(a.Log(), "works again") != 1 {
		t.Errorf("%d events are dead letters, and the log is\n%s", len(letters), a.Log())
	}
}

// doubting is a sink that suspects every body of more than one byte.
type doubting struct{}

func (*doubting) Write(_ context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	for e := range b.All() {
		if len(e.Body()) > 1 {
			outcomes.Suspect(e.Index(), errDown, 0)
		}
	}
	return outcomes.Err()
}
