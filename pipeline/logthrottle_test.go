package pipeline_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestARepeatedMessageIsLeftOutAndCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // in simulated time
		var out strings.Builder
		log := pipeline.NewEnv("c", slog.New(slog.NewTextHandler(&out, nil))).Log
		for range 100 {
			log.Warn("again")
		}
		log.Warn("other")
		time.Sleep(10 * time.Second)
		log.Warn("again")
		if got := out.String(); strings.Count(got, "again") != 21 || !strings.Contains(got, "other") || !strings.HasSuffix(got, "similar_left_out=80\n") {
			t.Errorf("the log is\n%s", got)
		}
	})
}
