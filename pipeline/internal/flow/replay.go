package flow

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// Find returns the step at which a dead letter of the stage with this label comes back in.
func (f *Flow) Find(label string) (step int, ok bool) {
	step = slices.IndexFunc(f.Steps, func(s *Step) bool { return s.Label() == label })
	return max(step, 0), step >= 0 || label == f.Label()
}

// Replay takes over b and sends it in at a step. It returns once the events are safe, and how many failed again.
func (f *Flow) Replay(ctx context.Context, step int, b *pipeline.Batch) (failed int, err error) {
	j := &job{batch: b, first: step, replay: true, committed: make(chan error, 1), safe: make(chan struct{})}
	if err = f.enqueue(ctx, j); err == nil {
		err = f.await(ctx, j)
	}
	if err != nil {
		return 0, err
	}
	return j.failed, nil
}
