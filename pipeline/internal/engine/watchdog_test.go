package engine

import (
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/delivery"
	"github.com/sluice-stream/sluice/pipeline/status"
)

func TestEventsThatWaitOnlyForTheirCommitAreNoStall(t *testing.T) {
	for uncommitted, wantStall := range map[int64]bool{100: false, 99: true} {
		s := status.Agent{Time: time.Now(), Components: []status.Component{
			{Kind: pipeline.KindChannel, Name: "c", Account: status.Account{In: 100, Queued: 100}},
			{Kind: pipeline.KindSink, Name: "out", Channels: []string{"c"}, Metrics: []pipeline.Reading{{Name: delivery.UncommittedGauge, Value: uncommitted}}},
		}}
		var w watchdog
		_ = w.stalls(s)
		s.Time = s.Time.Add(2 * stallAfter)
		if err := w.stalls(s); (err != nil) != wantStall {
			t.Errorf("with %d of 100 events written: %v", uncommitted, err)
		}
	}
}
