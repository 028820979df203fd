package engine

import (
	"context"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/tap"
)

// MaxTapRate bounds the events a second that one tap copies.
const MaxTapRate = 10_000

const maxTaps = 8

// Sample is the first events of one batch at a component.
type Sample struct {
	// Effects have only In, unless the component is an interceptor or a selector.
	Effects []batches.Effect
	// Source is the source that an interceptor or selector was working for.
	Source string
}

// TapRequest asks for up to Rate events a second at a component.
type TapRequest struct {
	Component string
	Rate      int
}

func (r *running) tap(ctx context.Context, request TapRequest, send func(Sample) error) error {
	stages, err := r.topology().find(request.Component)
	if err != nil {
		return err
	}
	defer r.taps.Add(-1)
	if r.taps.Add(1) > maxTaps {
		return fmt.Errorf("the agent already has %d taps or shadows; end one", maxTaps)
	}
	watcher := tap.NewWatcher(min(max(request.Rate, 1), MaxTapRate))
	for _, s := range stages {
		detach := s.Tap.Attach(watcher)
		defer detach()
	}
	var sample tap.Sample // the first is empty, and says that the tap is in place
	for send(Sample(sample)) == nil {
		select {
		case sample = <-watcher.Samples:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}
