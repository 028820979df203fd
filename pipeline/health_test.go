package pipeline_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestHealthLogsEachCauseWithoutAFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		health := pipeline.NewEnv("out", slog.New(slog.NewTextHandler(&log, nil))).Health
		wantLines := func(what string, want int) {
			t.Helper()
			if got := strings.Count(log.String(), "\n"); got != want {
				t.Errorf("%s: %d lines, want %d:\n%s", what, got, want, &log)
			}
			log.Reset()
		}
		reset := func(n int) error {
			return fmt.Errorf("read 10.0.0.%d:%d: reset after %v, id 0a%x", n, 40000+n, time.Duration(n)*99*time.Millisecond, n)
		}

		for n := range 100 {
			health.Report("delivery", reset(n))
			time.Sleep(5 * time.Second)
		}
		wantLines("one cause with many numbers", 1)

		for n := range 100 {
			health.Report("delivery", errors.New("answered 401 Unauthorized"))
			health.Report("delivery", reset(n))
		}
		wantLines("two causes by turns", 1)

		time.Sleep(time.Minute)
		health.Report("delivery", reset(0))
		wantLines("the first cause is back", 1)

		for n := range 100 {
			health.Report("delivery", errors.New(strings.Repeat("x", n)))
		}
		wantLines("ever new causes", 6)
		if got := health.Err().Error(); len(got) != 99 {
			t.Errorf("health shows %q, which is not the latest", got)
		}

		health.Report("delivery", nil)
		health.Report("delivery", reset(0))
		wantLines("a recovery and a new outage", 2)
	})
}
