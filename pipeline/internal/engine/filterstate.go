package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
)

// StateRequest asks about the state that the agent keeps for filters, or clears it.
type StateRequest struct {
	// Source, if set, is the only one that is meant.
	Source string
	flow.StateRequest
}

// States is the answer to a [StateRequest].
type States struct {
	Found []flow.State
	// Elsewhere names the sources whose state a stopped agent does not have, because they store it themselves.
	Elsewhere []string
}

func (r *running) states(_ context.Context, request StateRequest) (States, error) {
	return statesOf(r.topology(), request)
}

func statesOf(t topology, request StateRequest) (states States, err error) {
	var sources, filters []string
	for i, c := range t.config.Sources {
		sources = append(sources, c.Name)
		if request.Source != "" && c.Name != request.Source {
			continue
		}
		if t.sources[i].inheriting() {
			return states, fmt.Errorf("%s has yet to take over from its former name; let the agent run first", c)
		}
		keepers := checkpoint.Keepers(c)
		filters = append(filters, keepers...)
		found, err := t.sources[i].States(request.StateRequest, keepers)
		if err != nil {
			return states, fmt.Errorf("%s: %w", c, err)
		}
		states.Found = append(states.Found, found...)
	}
	switch {
	case request.Source != "" && !slices.Contains(sources, request.Source):
		err = fmt.Errorf("the agent has no source %q; %s", request.Source, config.Suggest(request.Source, sources))
	case request.Filter != "" && states.Found == nil && !slices.Contains(filters, request.Filter):
		err = fmt.Errorf("the agent keeps no state for a filter %q; %s", request.Filter, config.Suggest(request.Filter, filters))
	}
	return states, err
}

// States answers a request while the agent is stopped. It opens the channels, since they know which changes were committed,
// but starts nothing.
func (a *Agent) States(ctx context.Context, request StateRequest) (states States, err error) {
	lock, err := disk.LockDir(a.DataDir(), "a command on the filters' state")
	if err != nil {
		return states, fmt.Errorf("data_dir %w", err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	r := &running{
		Agent:           a,
		stopRequested:   ctx,
		shutdownExpired: ctx,
		channelsClosed:  ctx,
		storage:         pipeline.NewEnv("data_dir", a.options.Log).Health,
	}
	if r.manifest, err = r.readManifest(); err != nil {
		return states, err
	}
	t := &transition{next: topology{config: a.config(), checkpoints: checkpoint.NewPlan(a.config())}}
	if err := t.build(ctx, r.prepareChannels, r.prepareBacklogs, r.prepareSources); err != nil {
		return states, err
	}
	states, err = statesOf(t.next, request)
	for i, c := range a.config().Sources {
		keepers := checkpoint.Keepers(c)
		meant := (request.Source == "" || request.Source == c.Name) && (request.Filter == "" || slices.Contains(keepers, request.Filter))
		if meant && keepers != nil && !checkpoint.HasOwnDir(c) {
			states.Elsewhere = append(states.Elsewhere, c.Name)
		}
		err = errors.Join(err, t.next.sources[i].Close())
	}
	return states, errors.Join(err, t.discard())
}
