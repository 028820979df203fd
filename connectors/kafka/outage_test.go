//go:build integration

package kafka

import (
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestBrokerDownAtStartAndMidStream(t *testing.T) {
	const step = 2000
	topic := newTopic(t, "outage", 3)
	check(t, broker.Stop())
	sink, source := agenttest.Start(t, writer(topic, "")), agenttest.Start(t, reader(topic, ""))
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
