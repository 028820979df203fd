package pool

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/state"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// works reports whether the filter can finish the one event of b. It uses an instance of its own, so that the event
// leaves no trace.
func (p *Pool) works(ctx context.Context, b *pipeline.Batch) bool {
	guest, err := p.config.StartTrial(ctx)
	if err != nil {
		return false
	}
	defer guest.Close()
	if state.IsKeeper(p.config.Keeper) {
		return p.stepsWork(ctx, guest.(step.Guest), b)
	}
	_, err = admin.Filter{Interceptor: trial{guest}}.Apply(ctx, b)
	return err == nil
}

// A trial is an interceptor that calls a guest once, and returns its failure.
type trial struct{ guest Guest }

func (t trial) Intercept(ctx context.Context, b *pipeline.Batch) error {
	_, err := t.guest.Process(ctx, &Job{Batch: b, To: b.Len()})
	return err
}
