package simulation

import (
	"testing"
	"time"
)

// keeperPath is onePath with a keeper, "feed_keeper".
func keeperPath(source, channel, sink string) topology {
	t := onePath(source, channel, sink)
	t.sources[0].interceptors = []interceptorConfig{{name: "feed_keeper", stateLimit: "1MiB"}}
	return t
}

func TestAKeeperThatReplacesABrokenFilterGetsTheHeldBatchesFirst(t *testing.T) {
	after := keeperPath("bookmarked", "file", "committing")
	before := after.clone()
	before.sources[0].interceptors = []interceptorConfig{{name: "feed_filter"}}
	play(t, before, []action{
		inject("feed_filter", fails, time.Hour),
		supply("feed", 30),
		wait(time.Second),
		reload(before, after),
		settle,
		stop,
		drain(after),
	})
}

// The second log ends before the reload, and the first goes on after it. The positions file lags behind both.
func TestStateAndPositionsAgreeAfterACrashThatFollowsAChangeOfChannels(t *testing.T) {
	before := keeperPath("bookmarked", "file", "committing")
	before.destinations[0].capacity = 40
	after := before.clone()
	after.destinations = append(after.destinations, destinationConfig{
		channel: "added_channel", kind: "file", capacity: 40,
		sinks: []sinkConfig{{name: "added_sink", kind: "plain", batchSize: 2, parallel: 1}},
	})
	after.sources[0].required = []string{"dest", "added"}
	play(t, before, []action{
		supply("feed", 30),
		wait(32 * time.Millisecond),
		reload(before, after),
		wait(30 * time.Millisecond),
		crash,
		drain(after),
	})
}

// The source of the former name cannot finish, so the agent stops before the state has moved.
func TestStateFollowsASourceThatIsRenamedJustBeforeAStop(t *testing.T) {
	before := keeperPath("bookmarked", "file", "committing")
	after := before.clone()
	after.sources[0].name = "feed_renamed"
	for range 6 { // it depends on the order of goroutines
		play(t, before, []action{
			inject("dest_sink", fails, time.Hour),
			supply("feed", 30),
			wait(300 * time.Millisecond),
			reload(before, after),
			stop,
			heal,
			drain(after),
		})
	}
}
