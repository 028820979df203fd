//go:build integration

package kafka

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestBrokerDownAtStartAndMidStream(t *testing.T) {
	const step = 2000
	topic := newTopic(t, "outage", 3)
	check(t, broker.Stop())
	sink := agenttest.Start(t, writer(topic, ""))
	source := agenttest.Start(t, reader(topic, ""))
	outage := func(n int) {
		sink.Feed("in", numbered(n*step, (n+1)*step)...)
		agenttest.Eventually(t, "both to say that they fail", func() bool {
			return strings.Count(sink.Log(), "is failing") > n/2 && strings.Count(source.Log(), "Kafka is failing") > n/2
		})
		check(t, broker.Start(t.Context()))
		agenttest.Eventually(t, "the events", func() bool { return len(distinct(source.Received("out"))) >= (n+1)*step })
	}
	outage(0)
	sink.Feed("in", numbered(step, 2*step)...)
	check(t, broker.Stop())
	outage(2)
	agenttest.Eventually(t, "the source to be well", func() bool {
		return strings.Count(source.Log(), "Kafka is failing") == strings.Count(source.Log(), "Kafka works again")
	})
	check(t, sink.Stop())
	check(t, source.Stop())
	// Ids here come from offsets, so a record that the sink wrote twice would show.
	sameBodies(t, distinct(source.Received("out")), numbered(0, 3*step))
	t.Log(source.Log())
}

func TestChannelOutlastsItsBroker(t *testing.T) {
	const step = 1000 // one batch, which the source can hold while it is held back
	topic := newTopic(t, "channel-outage", 3)
	check(t, broker.Stop())
	t.Cleanup(func() { check(t, broker.Start(context.Background())) })
	a := agenttest.Start(t, channelOn(topic, "", "in", "out"))
	well := func() bool { return a.Component("c").Health == nil }
	a.Feed("in", numbered(0, step)...)
	agenttest.Eventually(t, "puts and takes to fail", func() bool {
		return strings.Contains(a.Log(), "using Kafka is failing") && strings.Contains(a.Log(), "storing events is failing")
	})
	if stored := a.Component("in").Out; stored != 0 || well() {
		t.Errorf("with no broker, %d events count as stored, and the health is %v", stored, a.Component("c").Health)
	}
	if said := strings.Count(a.Log(), "using Kafka is failing"); said != 1 {
		t.Errorf("the outage was logged %d times", said)
	}
	check(t, broker.Start(t.Context()))
	a.Await("out", step)

	stopFeeding := keepFeeding(a, step)
	a.Await("out", step+1)
	check(t, broker.Stop())
	agenttest.Eventually(t, "the second outage to show", func() bool { return !well() })
	check(t, broker.Start(t.Context()))
	a.Await("out", len(a.Received("out"))+1)
	sent := numbered(0, stopFeeding())
	agenttest.Eventually(t, "every event", func() bool { return len(distinct(a.Received("out"))) >= len(sent) })
	agenttest.Eventually(t, "health and no lag", func() bool { return well() && a.Component("c").Backlog.Events == 0 })
	check(t, a.Stop())
	sameBodies(t, distinct(a.Received("out")), sent)
	// A source's ids come from offsets, so a record that was put twice would show.
	sameBodies(t, agenttest.Drain(t, setup(kafkaKeys("topics = ['%s']\ngroup = 'audit'", topic), "type = 'capture'")).Received("out"), sent)
}

func TestFailoverLeavesKafkaAndReturnsToIt(t *testing.T) {
	topic := newTopic(t, "failover", 3)
	t.Cleanup(func() { check(t, broker.Start(context.Background())) })
	s := writer(topic, "id_header = 'id'\ntimeout = '2s'")
	s.Config = strings.Replace(s.Config, "max_backoff = '1s'\n", "", 1) + `
[sinks.spare]
type = 'capture'
channel = 'c'
[sink_groups.both]
processor = 'failover'
sinks = ['out', 'spare']
max_penalty = '500ms'`
	a := agenttest.Start(t, s)
	stopFeeding := keepFeeding(a, 0)
	serves := func(sink string) {
		t.Helper()
		before := a.Component(sink).Out
		agenttest.Eventually(t, sink+" to get the traffic", func() bool {
			c := a.Component(sink)
			return c.Active && c.Health == nil && c.Out >= before+1000
		})
	}
	serves("out")
	check(t, broker.Stop())
	serves("spare")
	check(t, broker.Start(t.Context()))
	serves("out")
	sent := numbered(0, stopFeeding())
	check(t, a.Stop())

	if total := a.Status().Total; total.Out != int64(len(sent)) || total.Lost+total.DeadLettered != 0 {
		t.Errorf("%d events were sent, and the account is %+v", len(sent), total)
	}
	// A batch that Kafka stored without answering goes to the spare too, with the same ids.
	inKafka := drain(t, topic, "id_header = 'id'")
	inSpare := a.Received("spare")
	sameBodies(t, distinct(slices.Concat(inKafka, inSpare)), sent)
	t.Logf("sent %d: %d to Kafka and %d to the spare", len(sent), len(inKafka), len(inSpare))
}

// keepFeeding feeds numbered events from next on, at up to 5,000 a second. stop ends that, and returns the next number.
func keepFeeding(a *agenttest.Agent, next int) (stop func() int) {
	const size = 100
	const most = 3 * time.Minute
	ctx, cancel := context.WithTimeout(context.Background(), most)
	in := a.Intake("in")
	var feeder sync.WaitGroup
	feeder.Go(func() {
		ticker := time.NewTicker(20 * time.Millisecond)
		defer ticker.Stop()
		for range ticker.C {
			if ctx.Err() != nil {
				return
			}
			if in.Send(agenttest.Batch(numbered(next, next+size)...)) != nil {
				cancel()
			}
			next += size
		}
	})
	return func() int {
		cancel()
		feeder.Wait()
		return next
	}
}
