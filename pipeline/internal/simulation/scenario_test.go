package simulation

import (
	"testing"
	"time"
)

// These scripts are fixed. Each is the shortest form of a fault that a seed has found, or of a case that few
// seeds reach.

// onePath returns a topology with one source, "feed_source", one channel, "dest_channel", and one sink, "dest_sink".
func onePath(source, channel, sink string) topology {
	return topology{
		shutdownTimeout: time.Second,
		sources:         []sourceConfig{{name: "feed_source", kind: source, batchSize: 2, required: []string{"dest"}}},
		destinations: []destinationConfig{{
			channel: "dest_channel", kind: channel, capacity: 10,
			sinks: []sinkConfig{{name: "dest_sink", kind: sink, batchSize: 2, parallel: 1, commitEvery: 1}},
		}},
	}
}

func TestASinkThatHangsDuringAReloadIsClosedAfterwards(t *testing.T) {
	before := onePath("sending", "memory", "plain")
	after := before.clone()
	after.destinations[0].sinks[0].batchSize = 1
	play(t, before, []action{
		inject("dest_sink", hangs, 200*time.Millisecond),
		supply("feed", 2),
		wait(300 * time.Millisecond),
		reload(before, after),
		settle,
		stop,
	})
}

func TestEventsTakenDuringAFailedCommitWaitForThoseThatItGivesBack(t *testing.T) {
	topology := onePath("bookmarked", "file", "committing")
	topology.destinations[0].capacity = 40
	topology.destinations[0].sinks[0].commitEvery = 100
	play(t, topology, []action{
		supply("feed", 2),
		wait(300 * time.Millisecond),
		inject("dest_sink.Commit", stalls, 500*time.Millisecond),
		wait(500 * time.Millisecond),
		supply("feed", 2),
		settle,
		stop,
	})
}

// One source fills the renamed channel, and then waits for it with room reserved in a second one. The other source needs
// that room to finish its put into the old channel, and until it has, the sink does not move on to the renamed one.
func TestSourcesThatShareChannelsDoNotDeadlockWhenOneIsRenamed(t *testing.T) {
	before := onePath("sending", "memory", "plain")
	shared := destinationConfig{
		channel: "a_channel", kind: "memory", capacity: 2,
		sinks: []sinkConfig{{name: "a_sink", kind: "plain", batchSize: 2, parallel: 1}},
	}
	before.destinations = append(before.destinations, shared)
	before.sources[0].required = []string{"a", "dest"}
	before.sources = append(before.sources, sourceConfig{
		name: "slow_source", kind: "sending", batchSize: 2, required: []string{"a", "dest"},
		interceptors: []interceptorConfig{{name: "slow_filter"}},
	})
	after := before.clone()
	after.destinations[0].channel = "dest_renamed"
	play(t, before, []action{
		inject("slow_filter", fails, time.Second),
		supply("slow", 2),
		wait(200 * time.Millisecond),
		reload(before, after),
		supply("feed", 20),
		settle,
		stop,
	})
}
