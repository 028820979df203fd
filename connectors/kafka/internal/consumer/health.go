package consumer

import (
	"context"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
)

// Health folds the failures of many tasks into the health of one activity, so that an outage is logged once and not
// once for each partition.
type Health struct {
	ctx       context.Context
	component *pipeline.Health
	activity  string

	mu       sync.Mutex
	failures map[any]error // by task
}

// NewHealth returns a Health that ignores reports once ctx has ended, because stopping makes requests fail.
func NewHealth(ctx context.Context, component *pipeline.Health, activity string) *Health {
	return &Health{ctx: ctx, component: component, activity: activity, failures: map[any]error{}}
}

// Report sets the state of a task: failing with err, or well if err is nil. Any comparable value can name a task.
func (h *Health) Report(task any, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return
	}
	if err != nil {
		h.failures[task] = err
	} else {
		delete(h.failures, task)
		err = h.anyFailure()
	}
	h.component.Report(h.activity, err)
}

func (h *Health) anyFailure() error {
	for _, err := range h.failures {
		return err
	}
	return nil
}
