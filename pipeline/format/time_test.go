package format_test

import (
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/format"
)

func TestAnEventKeepsItsPreciseTimeUntilTheTimeIsSetAgain(t *testing.T) {
	b := agenttest.Batch(agenttest.Event{})
	defer b.Release()
	for e := range b.All() {
		check := func(want time.Time) {
			t.Helper()
			if got, err := format.PreciseEventTime(e); err != nil || !got.Equal(want) {
				t.Errorf("got %v, %v, want %v", got, err, want)
			}
		}
		precise := time.Unix(1767323045, 123456789)
		for _, at := range []time.Time{precise, precise.Truncate(time.Millisecond), time.Unix(-5, 1), precise} {
			format.SetEventTime(e, at)
			check(at)
		}
		e.SetHeader("timestamp", []byte("1000"))
		check(time.Unix(1, 0))
	}
}
