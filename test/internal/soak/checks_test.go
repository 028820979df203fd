package soak

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func expect(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

func TestTallyHoldsEachPathToItsPromise(t *testing.T) {
	stamped := func(n int) string { return `{"stamp":"a-0",` + line(n)[1:] }
	l0 := stamped(0)
	l1 := stamped(1)
	l2 := stamped(2) // line 3 is one to drop
	for name, c := range map[string]struct {
		promise promise
		bodies  []string
		want    string
	}{
		"whole":          {inOrder, []string{l0, l1, l2}, ""},
		"gap":            {atLeastOnce, []string{l0, l0, l2}, "1 lines are missing, from 1 to 1"},
		"nothing":        {atLeastOnce, nil, "3 lines are missing"},
		"allowed repeat": {atLeastOnce, []string{l0, l1, l0, l2}, ""},
		"repeat":         {exactlyOnce, []string{l0, l1, l1, l2}, "1 lines are repeats, such as 1"},
		"allowed order":  {exactlyOnce, []string{l2, l1, l0}, ""},
		"order":          {inOrder, []string{l1, l0, l2}, "after a later one"},
		"cut":            {atLeastOnce, []string{l0, l1, l2, l2[:50]}, "do not belong"},
		"not dropped":    {atLeastOnce, []string{l0, l1, l2, line(3)}, "do not belong"},
		"not filtered":   {atLeastOnce, []string{l0, l1, l2, line(2)}, "do not belong"},
		"never sent":     {atLeastOnce, []string{l0, l1, l2, stamped(4)}, "do not belong"},
		"old filter":     {atLeastOnce, []string{l0, l1, strings.Replace(l2, "a-0", "b-0", 1)}, "filter b-0, not a-0"},
	} {
		got := newTally("path", c.promise, 4, keep)
		for _, body := range c.bodies {
			got.add(body)
		}
		expect(t, name, got.check("a-0"), c.want)
	}
}

func TestGaugesTellALeakFromABusySpell(t *testing.T) {
	for name, c := range map[string]struct {
		mib, descriptors func(i int) int
		want             [2]string
	}{
		"spells":       {func(i int) int { return 100 + i/50%2*300 }, func(i int) int { return 30 + i/50%2*40 }, [2]string{}},
		"memory leak":  {func(i int) int { return 100 + i/20 }, func(int) int { return 30 }, [2]string{"grew", ""}},
		"socket leak":  {func(int) int { return 100 }, func(i int) int { return 30 + i/200 }, [2]string{"", "grew"}},
		"always large": {func(int) int { return 2000 }, func(int) int { return 500 }, [2]string{"ceiling", "ceiling"}},
		"unreadable":   {func(int) int { return 0 }, func(int) int { return 0 }, [2]string{"measured", "measured"}},
	} {
		gs := newGauges()
		for i := range 3000 {
			gs.add(int64(c.mib(i))<<20, c.descriptors(i))
		}
		for i, g := range gs {
			expect(t, name, g.check(), c.want[i])
		}
	}
}

func TestEverySeedGivesItsOwnScheduleWithEveryKindOfFault(t *testing.T) {
	for seed := range uint64(50) {
		s := newSchedule(seed, time.Minute)
		if !reflect.DeepEqual(s, newSchedule(seed, time.Minute)) || reflect.DeepEqual(s, newSchedule(seed+1, time.Minute)) {
			t.Fatalf("seed %d does not decide the schedule", seed)
		}
		for _, kind := range []faultKind{kill, killTwice, editConfig, badConfig, swapModule, rename, removeFolder, replayLetters, connect} {
			if !slices.ContainsFunc(s.faults, func(f fault) bool { return f.kind == kind }) {
				t.Errorf("seed %d lacks %q", seed, kind)
			}
		}
		for _, part := range parts {
			if !slices.ContainsFunc(s.faults, func(f fault) bool { return f.part == part }) {
				t.Errorf("seed %d never edits the %s", seed, part)
			}
		}
		for _, name := range []string{kafkaName, searchName, hdfsName} {
			if !slices.ContainsFunc(s.outages, func(o outage) bool { return o.server == name }) {
				t.Errorf("seed %d never restarts %s", seed, name)
			}
		}
	}
}

func TestOptionsBoundTheLoad(t *testing.T) {
	expect(t, "usual", Options{Duration: 20 * time.Minute, Rate: 1000}.Check(), "")
	expect(t, "short", Options{Duration: time.Second, Rate: 1000}.Check(), "a minute is the least")
	expect(t, "slow", Options{Duration: time.Minute}.Check(), "100 or more")
	expect(t, "huge", Options{Duration: time.Hour, Rate: 1 << 60}.Check(), "over the limit")
}
