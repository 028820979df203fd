package soak

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// A fault is something done to the agent.
type fault struct {
	at   time.Duration
	kind faultKind
	// part is what an edit changes, and hangUp says that SIGHUP announces a reload, rather than the files alone.
	part   string
	hangUp bool
	// again is how far into its next start a twice-killed agent dies.
	again time.Duration
}

type faultKind string

const (
	kill       faultKind = "kill"
	killTwice  faultKind = "kill, and again as it starts"
	editConfig faultKind = "edit the config"
	badConfig  faultKind = "break the config, and mend it"
	swapModule faultKind = "swap the module"

	rename        faultKind = "rename a source and a channel, and then their sink"
	removeFolder  faultKind = "remove an output folder"
	replayLetters faultKind = "replay dead letters"
	connect       faultKind = "open the connections"
)

// parts are the counts of edits that agent.toml.tmpl reads.
var parts = []string{"filter", "taildir", "consumer", "channels", "sinks"}

// An outage is a server's stop or crash, and its restart after a pause.
type outage struct {
	at, pause time.Duration
	server    string
	crash     bool
}

// A schedule's two lists run side by side. An entry that comes due while the one before it is under way waits.
type schedule struct {
	faults  []fault
	outages []outage
}

// newSchedule kills the agent only in the first two fifths of the time. For the rest it runs without a restart, so that
// a leak can show.
func newSchedule(seed uint64, length time.Duration) (s schedule) {
	random := rand.New(rand.NewPCG(seed, 0))
	within := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }

	early := shuffled(random, kill, kill, killTwice, editConfig, swapModule, rename, removeFolder, replayLetters)
	late := shuffled(random, editConfig, editConfig, editConfig, editConfig, editConfig, swapModule, swapModule, badConfig,
		rename, removeFolder, replayLetters)
	part := shuffled(random, parts...)
	slot := min(length/20, 10*time.Second)
	connected := false
	for at := time.Duration(0); at+slot <= length; at += slot {
		f := fault{at: at + slot/4 + within(slot/2), hangUp: random.IntN(2) == 0, again: within(time.Second)}
		switch {
		case at < length*2/5:
			f.kind = early()
		case !connected: // a kill would lose what they had sent
			f.kind = connect
			connected = true
		default:
			f.kind = late()
		}
		if f.kind == editConfig {
			f.part = part()
		}
		s.faults = append(s.faults, f)
	}

	server := shuffled(random, kafkaName, searchName, hdfsName)
	slot = min(length/3, time.Minute)
	for at := time.Duration(0); at+slot <= length; at += slot {
		s.outages = append(s.outages, outage{at + within(slot/5), within(slot / 4), server(), random.IntN(2) == 0})
	}
	return s
}

// shuffled returns a function that yields every item once, in a random order, before it repeats any. So even a short
// run has every kind of fault.
func shuffled[T any](random *rand.Rand, items ...T) (draw func() T) {
	var left []int
	return func() T {
		if len(left) == 0 {
			left = random.Perm(len(items))
		}
		item := items[left[0]]
		left = left[1:]
		return item
	}
}

func (s schedule) String() string {
	n := map[faultKind]int{}
	for _, f := range s.faults {
		n[f.kind]++
	}
	return fmt.Sprintf("%d kills, %d config edits, %d rejected configs, %d module swaps, %d renames, %d removed folders, %d replays, %d server restarts",
		n[kill]+2*n[killTwice], n[editConfig], n[badConfig], n[swapModule], n[rename], n[removeFolder], n[replayLetters], len(s.outages))
}
