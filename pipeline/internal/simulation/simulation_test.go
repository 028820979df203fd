package simulation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-stream/sluice/pipeline/admin"
)

var (
	seeds    = flag.Uint64("seeds", defaultSeeds(), "how many seeds to simulate")
	onlySeed = flag.Uint64("seed", 0, "simulate only this seed, and show the agent's log")
)

// defaultSeeds is as many as take a few seconds.
func defaultSeeds() uint64 {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 9
	}
	return 45
}

func TestEveryPromiseHoldsThroughAnyScript(t *testing.T) {
	first := uint64(1)
	last := *seeds
	if *onlySeed != 0 {
		first = *onlySeed
		last = *onlySeed
	}
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d := &dice{Rand: rand.New(rand.NewPCG(seed, 0)), exactlyOnce: seed%3 == 0}
			start := drawTopology(d)
			play(t, start, drawScript(d, start))
		})
	}
}

// simulation runs one agent after another on the same data directory.
type simulation struct {
	*world
	dir     string
	process *process // the latest
	stored  *admin.Agent
}

// play starts an agent, takes it through a script, and checks the outcome. The bubble fails the test if any goroutine
// is left at the end.
func play(t *testing.T, start topology, script []action) {
	t.Logf("the first config:\n%s", start.toml())
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s := &simulation{world: newWorld(t, start), dir: dir}
		s.start(start)
		defer func() { s.process.end() }()
		for _, a := range script {
			t.Log(time.Now().UTC().Format("04:05.000"), a.text)
			a.do(s)
			synctest.Wait()
			if t.Failed() {
				return
			}
		}
		s.checkArrival()
		s.checkOutputs()
		s.checkLosses()
	})
}

// dice makes all the choices of one seed.
type dice struct {
	*rand.Rand
	serial int
	// exactlyOnce keeps most paths exactly once, which chance alone would seldom do for a whole script.
	exactlyOnce bool
}

func pick[T any](d *dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// pickOrFirst is like pick, but takes the first choice where paths are to be exactly once.
func pickOrFirst[T any](d *dice, choices ...T) T {
	if d.exactlyOnce {
		return choices[0]
	}
	return pick(d, choices...)
}

func (d *dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// name returns a name that nothing has had before.
func (d *dice) name(prefix string) string {
	d.serial++
	return fmt.Sprint(prefix, d.serial)
}
