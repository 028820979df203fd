package admin

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/pipeline/internal/control"
	"github.com/sluice-stream/sluice/pipeline/internal/engine"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
)

type (
	// StateRequest asks about the state that the agent keeps for filters, or clears it.
	StateRequest = engine.StateRequest
	// States is the answer.
	States = engine.States
	// State describes one filter's state in one source, or in one of its partitions.
	State = flow.State
)

// States answers a request. If the agent is stopped, that needs its whole config.
func (a *Agent) States(ctx context.Context, request StateRequest) (States, error) {
	states, err := control.Call[States](ctx, a.DataDir(), control.CallStates, request)
	if !errors.Is(err, control.ErrNotRunning) {
		return states, err
	}
	whole, err := engine.Load(a.file, a.options)
	if err != nil {
		return States{}, err
	}
	return whole.States(ctx, request)
}
