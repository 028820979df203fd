package live

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

var start = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

// scene is a source with a filter, a channel, and a failover pair.
type scene struct {
	agent.Status
	source, filter, channel, first, spare *status.Component
}

// at returns the scene some seconds after its start, with n events passed through to the first sink.
func at(seconds int, n int64) scene {
	passed := status.Account{In: n, Out: n}
	queue := []string{"queue"}
	c := []status.Component{
		{Kind: pipeline.KindSource, Name: "log", Channels: queue, Account: passed},
		{Kind: pipeline.KindInterceptor, Name: "parse", Source: "log", Account: passed},
		{Kind: pipeline.KindChannel, Name: "queue", Account: passed, Capacity: pipeline.Size{Events: 100, Bytes: 1000}},
		{Kind: pipeline.KindSink, Name: "first", Channels: queue, Account: passed, Processor: "failover", Active: true},
		{Kind: pipeline.KindSink, Name: "spare", Channels: queue, Processor: "failover"},
	}
	for i := range c {
		c[i].Started = start
	}
	s := agent.Status{Time: start.Add(time.Duration(seconds) * time.Second), Started: start, Ready: true, Total: passed, Components: c}
	return scene{s, &c[0], &c[1], &c[2], &c[3], &c[4]}
}

func (s *scene) queue(events int, bytes int64, age time.Duration) {
	s.channel.Backlog = transaction.Backlog{Size: pipeline.Size{Events: events, Bytes: bytes}, Oldest: s.Time.Add(-age)}
}

func TestRatesCoverTheLastSeconds(t *testing.T) {
	var w Watcher
	for _, step := range []struct {
		second int
		count  int64
		want   float64
	}{{10, 1000, 0}, {11, 1100, 100}, {12, 1100, 50}, {15, 1100, 20}, {16, 1100, 0}, {116, 1600, 5}, {116, 1600, 5}} {
		if v := w.See(at(step.second, step.count).Status); v.Total.In != step.want || v.Nodes[3].Out != step.want {
			t.Errorf("at %d s the rates are %v and %v, want %v", step.second, v.Total.In, v.Nodes[3].Out, step.want)
		}
	}
}

func TestRatesSurviveAReload(t *testing.T) {
	var w Watcher
	w.See(at(10, 1000).Status)
	for i, want := range []float64{0, 7} {
		s := at(11+i, 1100+100*int64(i))
		s.first.Started = start.Add(11 * time.Second)
		s.first.Out = 5000 + 7*int64(i) // a new sink of the same name
		s.Components = s.Components[2:]
		if v := w.See(s.Status); v.Nodes[0].Out != 100 || v.Nodes[1].Out != want {
			t.Errorf("the channel has %v and the new sink %v, want 100 and %v", v.Nodes[0].Out, v.Nodes[1].Out, want)
		}
	}
}

func TestDiagnosis(t *testing.T) {
	refused := errors.New("refused")
	for name, c := range map[string]struct {
		moved        int64
		change       func(*scene)
		level        Level
		states, text string
	}{
		"quiet": {0, func(*scene) {}, OK, "idle idle idle active standby", "No events are moving, and nothing is failing"},
		"a batch is on its way": {0, func(s *scene) { s.queue(10, 0, time.Second) },
			OK, "idle idle idle active standby", "No events are moving, and nothing is failing"},
		"an old backlog just opened": {0, func(s *scene) { s.queue(10, 0, 30*time.Second); s.channel.Started = s.Time },
			OK, "idle idle idle active standby", "No events are moving, and nothing is failing"},
		"a sink hangs": {0, func(s *scene) { s.queue(1, 0, 9*time.Second); s.source.Queued = 5 },
			Bad, "held back idle stuck stalled standby", "Events are stuck in channel queue|" +
				"Channel queue is stuck with 1 event, because sink first is stalled. It holds back source log."},
		"both sinks fail": {0, func(s *scene) {
			s.queue(2, 0, 0)
			s.first.Health = refused
			s.spare.Health = refused
		},
			Bad, "idle idle stuck failing failing", "Events are stuck in channel queue|" +
				"Channel queue is stuck with 2 events, because sink first is failing and sink spare is failing.refused"},
		"failover": {10, func(s *scene) {
			s.first.Health = refused
			s.first.Active = false
			s.spare.Active = true
		},
			Warn, "flowing flowing flowing failing active", "Sink first is failing|Sink first is failing. Its events go to spare.refused"},
		"full by bytes": {10, func(s *scene) { s.queue(2, 800, 0) },
			Warn, "flowing flowing backed up active standby", "Channel queue is backed up|Channel queue is 80% full with 2 events, and its sinks take 10 a second."},
		"a topic has no fill": {10, func(s *scene) { s.queue(5000, 0, 0); s.channel.Shared = true },
			OK, "flowing flowing flowing active standby", "Events are flowing"},
		"behind": {10, func(s *scene) { s.queue(2, 0, 2*time.Hour) },
			Warn, "flowing flowing behind active standby", "Channel queue is behind|Channel queue is 2h0m behind with 2 events, and its sinks take 10 a second."},
		"a filter's letters are told once": {10, func(s *scene) {
			s.source.DeadLettered = 3
			s.filter.DeadLettered = 3
		},
			Warn, "flowing rejecting flowing active standby", "Some events are being dead-lettered|" +
				"Interceptor parse of source log is dead-lettering events, 3 a second. To see why, run: sluice dlq list"},
		"the gravest comes first": {10, func(s *scene) {
			s.queue(90, 0, 0)
			s.source.Lost = 4
			s.Problems = []status.Problem{{Kind: status.KindAgent, Name: "config", Reason: "one\ntwo"}}
		}, Bad, "losing flowing backed up active standby", "Events are being lost|Source log is losing events, 4 a second. The log says why.|" +
			"Channel queue is 90% full with 90 events, and its sinks take 10 a second.|A reload was rejected, so the config before it still runs.one; two"},
		"a long error": {0, func(s *scene) { s.source.Health = errors.New(strings.Repeat("é", 5000)) },
			Bad, "failing idle idle active standby", "Source log is failing|Source log is failing." + strings.Repeat("é", 1000) + "…"},
	} {
		var w Watcher
		w.See(at(100, 50).Status)
		s := at(101, 50+c.moved)
		c.change(&s)
		v := w.See(s.Status)
		var states []string
		for _, n := range v.Nodes {
			states = append(states, n.State)
		}
		text := v.Verdict
		for _, f := range v.Findings {
			text += "|" + f.Text + f.Cause
		}
		if got := strings.Join(states, " "); v.Level != c.level || got != c.states || text != c.text {
			t.Errorf("%s:\n got %s, %s: %s\nwant %s, %s: %s", name, v.Level, got, text, c.level, c.states, c.text)
		}
	}
}

func TestLagAndLatency(t *testing.T) {
	for metric, want := range map[string]string{"lag": "2.05k events", "unread_bytes": "2.0 KiB", "waiting_files": "2.05k files", "other": ""} {
		var w Watcher
		before := at(1, 0)
		s := at(2, 0)
		before.first.Latency = status.Histogram{Counts: []int64{0, 1}, Seconds: 3600}
		s.first.Latency = status.Histogram{Counts: []int64{4, 1}, Seconds: 3601}
		s.source.Metrics = []pipeline.Reading{{Name: metric, Value: 2048}}
		w.See(before.Status)
		if v := w.See(s.Status); v.Nodes[0].Lag != want || v.Nodes[3].Latency != "250ms" {
			t.Errorf("with %s the lag is %q and the latency %q", metric, v.Nodes[0].Lag, v.Nodes[3].Latency)
		}
	}
}

func TestShort(t *testing.T) {
	for n, want := range map[float64]string{
		0: "0", 0.01: "0.1", 3: "3", 9.99: "10", 12.4: "12", 999.5: "1k", 4945: "4.95k", 999_499: "999k", 999_500: "1M", 1.234e9: "1.23G",
	} {
		if got := Short(n); got != want {
			t.Errorf("Short(%v) = %q, want %q", n, got, want)
		}
	}
}
