package hbase

import (
	"strconv"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestTimestampsFollowTheOrderOfArrival(t *testing.T) {
	start := time.Now().Add(-time.Hour).Truncate(time.Second)
	arrived := func(after time.Duration) pipeline.Event {
		stamp := strconv.FormatInt(start.Add(after).UnixNano(), 10)
		return agenttest.Batch(agenttest.Event{Headers: map[string]string{pipeline.ArrivalHeader: stamp}}).At(0)
	}
	var times timestamps
	replayed := times.of(arrived(0), true)
	later := times.of(arrived(time.Nanosecond), false)
	if replayed >= later {
		t.Errorf("a replayed change has %d, and one that arrived just after it %d", replayed, later)
	}
	unstamped := times.of(agenttest.Batch(agenttest.Event{}).At(0), false)
	if next := times.of(arrived(time.Second), false); next < unstamped {
		t.Errorf("a change with no time of arrival has %d, and the next one %d", unstamped, next)
	}
}
