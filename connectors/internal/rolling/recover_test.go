package rolling

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// slowRecovery returns a writer that has given up waiting for a file with "a" committed and "b" not.
func slowRecovery(t *testing.T) *rig {
	r := newRig(t, Config{}, "out")
	r.deliver("a")
	r.write("b")
	r.busy = true
	must(t, r.restart(Config{}, "out"))
	return r
}

func TestSlowRecoveryDoesNotHoldUpNewEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := slowRecovery(t)
		r.deliver("b")
		r.want("a b*", "b*")
		r.busy = false
		time.Sleep(patience)
		r.deliver("c")
		r.want("a", "b c*")
	})
}

func TestStopWaitsForSlowRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := slowRecovery(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := r.writer.Commit(ctx, r.lastCheckpoint()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Roll returned %v with a file unfinished", err)
		}
		r.busy = false
		must(t, r.restart(Config{}, "out"))
		r.want("a")
	})
}
