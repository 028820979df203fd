package cli

import "testing"

func TestGarbageFollowsWhatACollectionCosts(t *testing.T) {
	for _, c := range []struct {
		liveMiB, scannedMiB, freedMiB uint64 // the last in one second
		want                          int
	}{{0, 0, 0, 100}, {8, 3, 0, 100}, {60, 1, 4, 13}, {60, 8, 4, 53}, {60, 1, 100, 41}, {60, 1, 500, 100}, {4096, 2, 0, 10}} {
		if got := garbagePercent(c.liveMiB<<20, c.scannedMiB<<20, float64(c.freedMiB<<20)); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
