package cli

import "testing"

func TestGarbageFollowsThePartThatHoldsPointers(t *testing.T) {
	for _, c := range []struct {
		liveMiB, scannedMiB uint64
		want                int
	}{{0, 0, 100}, {8, 2, 100}, {64, 1, 12}, {64, 8, 50}, {64, 60, 100}, {4096, 2, 10}} {
		if got := garbagePercent(c.liveMiB<<20, c.scannedMiB<<20); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
