package rolling

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachOverlapsCallsUpToTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls [10]int
		start := time.Now()
		must(t, each(4, len(calls), func(i int) error { calls[i]++; time.Sleep(time.Second); return nil }))
		if took := time.Since(start); took != 3*time.Second || calls != [10]int{1, 1, 1, 1, 1, 1, 1, 1, 1, 1} {
			t.Errorf("took %v, with calls %v", took, calls)
		}
	})
}

func TestEachEndsWhatItStartedAfterAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ended atomic.Int64
		err := each(3, 10, func(i int) error {
			defer ended.Add(1)
			time.Sleep(time.Duration(1+i) * time.Second)
			if i == 0 {
				return errCrash
			}
			return nil
		})
		if !errors.Is(err, errCrash) || ended.Load() != 3 {
			t.Errorf("%d calls ended, with %v", ended.Load(), err)
		}
	})
}
