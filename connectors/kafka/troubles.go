package kafka

import (
	"context"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
)

// troubles folds the failures of a consumer's many tasks into one state, so that an outage is logged once and not
// once for each partition.
type troubles struct {
	health   *pipeline.Health
	activity string
	// until ends when the consumer stops. That makes calls fail, so later reports are ignored.
	until context.Context

	mu     sync.Mutex
	byTask map[any]error
}

func newTroubles(until context.Context, health *pipeline.Health, activity string) *troubles {
	return &troubles{health: health, activity: activity, until: until, byTask: map[any]error{}}
}

// report sets the state of a task: failing with err, or well if err is nil.
func (t *troubles) report(task any, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.until.Err() != nil {
		return
	}
	if err != nil {
		t.byTask[task] = err
	} else {
		delete(t.byTask, task)
		for _, err = range t.byTask {
			break
		}
	}
	t.health.Report(t.activity, err)
}
