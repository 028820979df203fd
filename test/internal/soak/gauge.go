package soak

import (
	"debug/buildinfo"
	"fmt"
	"runtime/debug"
	"slices"
	"time"
)

const sampleEvery = 250 * time.Millisecond

const memoryGauge = "resident MiB"

// A gauge follows something that the agent could leak.
type gauge struct {
	name string
	// slack is the growth that is not yet a leak, and ceiling the most that it may ever read.
	slack, ceiling int
	peak           int
	samples        []int // the samples since the latest restart
}

type gauges [2]gauge

func newGauges() gauges {
	return gauges{{name: memoryGauge, slack: 64, ceiling: 1024}, {name: "descriptors", slack: 8, ceiling: 200}}
}

func (gs *gauges) add(resident int64, descriptors int) {
	for i, value := range []int{int(resident >> 20), descriptors} {
		gs[i].peak = max(gs[i].peak, value)
		gs[i].samples = append(gs[i].samples, value)
	}
}

func (gs *gauges) restarted() {
	for i := range gs {
		gs[i].samples = nil
	}
}

// levels returns the median of the first third of the samples, and the lower quartile of the last third. Outages and
// reloads raise a gauge for a while, but only a leak raises its low readings.
func (g gauge) levels() (early, late int) {
	third := len(g.samples) / 3
	if third == 0 {
		return 0, 0
	}
	first := slices.Sorted(slices.Values(g.samples[:third]))
	last := slices.Sorted(slices.Values(g.samples[len(g.samples)-third:]))
	return first[third/2], last[third/4]
}

// mayGrow returns the growth that is allowed. It is larger for a short run, whose first third ends before the agent has
// warmed up.
func (g gauge) mayGrow() int {
	if time.Duration(len(g.samples))*sampleEvery < 5*time.Minute {
		return 3 * g.slack
	}
	return g.slack
}

func (g gauge) check() error {
	switch early, late := g.levels(); {
	case early == 0:
		return fmt.Errorf("%s: could not be measured", g.name)
	case g.peak > g.ceiling:
		return fmt.Errorf("%s: reached %d, over the ceiling of %d", g.name, g.peak, g.ceiling)
	case late > early+g.mayGrow():
		return fmt.Errorf("%s: grew from %d to %d in one life, by more than %d", g.name, early, late, g.mayGrow())
	}
	return nil
}

func (g gauge) String() string {
	early, late := g.levels()
	return fmt.Sprintf("%-24s %d early in the last life and %d late (may grow by %d); peak %d (ceiling %d)",
		g.name, early, late, g.mayGrow(), g.peak, g.ceiling)
}

// hasRaceDetector reports whether a program was built with -race. Most of its memory is then the detector's, which
// keeps growing.
func hasRaceDetector(program string) bool {
	info, err := buildinfo.ReadFile(program)
	return err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
