package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
)

func (r *running) openRepair(ctx context.Context, request Replay) (pipeline.Interceptor, error) {
	i := slices.IndexFunc(r.options.Components, func(d pipeline.Definition) bool {
		return d.Kind == pipeline.KindInterceptor && d.Type == request.RepairType
	})
	if i < 0 {
		return nil, fmt.Errorf("the agent has no interceptor type %q", request.RepairType)
	}
	env := pipeline.NewEnv("repair", r.options.Log.With("interceptor", "repair"))
	env.ConfigDir = r.config().Dir
	env.CacheDir = r.config().CacheDir()
	return OpenInterceptor(ctx, r.options.Components[i], request.RepairKeys, env)
}

// applyRepair returns what the repair filter makes of a batch, and the letters that this stands for. It releases the others.
func (p *replayer) applyRepair(
	ctx context.Context, b *pipeline.Batch, letters []deadletter.Ref,
) (*pipeline.Batch, []deadletter.Ref, error) {
	result, err := batches.Filter{Name: "repair", Interceptor: p.repair}.Apply(batches.WithReplay(ctx), b)
	if err != nil {
		p.dead.Release(letters)
		return nil, nil, err
	}
	failed := map[int]bool{}
	for _, failure := range result.Failures {
		failed[failure.Index] = true
	}
	var passed, kept []deadletter.Ref
	for i, letter := range letters {
		if failed[i] {
			kept = append(kept, letter)
		} else {
			passed = append(passed, letter)
		}
	}
	p.dead.Release(kept)
	p.count(func(r *Replayed) {
		r.Unrepaired += len(kept)
		r.Dropped += result.Filtered
	})
	repaired := pipeline.NewBatch() // a copy leaves behind any channels that the filter chose
	repaired.Append(b, 0, b.Len())
	return repaired, passed, nil
}
