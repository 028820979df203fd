package engine_test

import (
	"context"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// versioned is a sink that needs each event's time of arrival, and takes only the bodies that are "new".
type versioned struct{}

func (*versioned) Traits() pipeline.SinkTraits {
	return pipeline.SinkTraits{Arrival: pipeline.ArrivalOrder}
}

func (*versioned) Write(_ context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	for e := range b.All() {
		if e.Header(pipeline.ArrivalHeader) == nil {
			outcomes.Reject(e.Index(), "no time of arrival")
		} else if string(e.Body()) != "new" {
			outcomes.Retry(e.Index(), errDown)
		}
	}
	return outcomes.Err()
}

func TestOnlyTheSinkThatAsksGetsTheTimeOfArrival(t *testing.T) {
	t.Parallel()
	s := setup("", `
		sources.in = { type = "feed", channels = "c" }
		channels.c.type = "memory"
		sinks = { main = { type = "versioned", channel = "c" }, spare = { type = "capture", channel = "c" } }
		sink_groups.g = { processor = "failover", sinks = ["main", "spare"] }`)
	s.Components = append(s.Components, pipeline.DefineSink[versioned]("versioned", ""))
	a := agenttest.Start(t, s)
	a.Feed("in", agenttest.Lines("new", "old")...)
	got := a.Await("spare", 1)
	stop(t, a)
	wantBodies(t, got, "old")
	if got[0].Headers != nil || a.DeadLetters() != nil {
		t.Errorf("the other sink got the headers %v, and the letters are %+v", got[0].Headers, a.DeadLetters())
	}
}
