package admin

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/control"
	"github.com/sluice-stream/sluice/pipeline/internal/engine"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// ErrNotRunning means that no agent runs in a data directory.
var ErrNotRunning = control.ErrNotRunning

// Remote reaches a running agent, in any process, through a socket in its data directory that only its user can open.
type Remote struct{ DataDir string }

// Remote returns the connection to this agent, for calls that need it running.
func (a *Agent) Remote() Remote { return Remote{a.DataDir()} }

// Locate finds an agent by its data directory, or by its config file. It reads only the table [agent] of a config, so
// it can still find an agent that has rejected an edit to the other tables.
func Locate(path string) (Remote, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return Remote{path}, nil
	}
	dir, err := config.DataDirOf(path)
	if err != nil {
		return Remote{}, &ConfigError{Err: fmt.Errorf("%w\nname a config file that can be read, or the agent's data directory", err)}
	}
	return Remote{dir}, nil
}

// Status describes the running agent.
func (r Remote) Status(ctx context.Context) (status.Agent, error) {
	s, err := control.Call[status.Agent](ctx, r.DataDir, control.CallStatus, struct{}{})
	// Errors do not travel as JSON, so each component's health is made again from its problem.
	for _, p := range s.Problems {
		for i, c := range s.Components {
			if c.Kind == p.Kind && c.Name == p.Name && c.Source == p.Source {
				s.Components[i].Health = errors.New(p.Reason)
			}
		}
	}
	return s, err
}

// Reload makes the agent read its config again.
func (r Remote) Reload(ctx context.Context) (agent.Reloaded, error) {
	return control.Call[agent.Reloaded](ctx, r.DataDir, control.CallReload, struct{}{})
}

// Release lets a filter try again after it has held its source back.
func (r Remote) Release(ctx context.Context, filter string) error {
	_, err := control.Call[struct{}](ctx, r.DataDir, control.CallRelease, filter)
	return err
}

// MaxTapRate bounds the events a second that one tap copies.
const MaxTapRate = engine.MaxTapRate

// Sample is the first events of one batch at a component.
type Sample = engine.Sample

// Tap shows visit up to rate events a second at a component, until ctx ends, visit fails or the agent stops. The first
// sample is empty, and says that the tap is in place. Events that visit is too slow for are passed over.
// component is a name or, if that is ambiguous, a kind and a name, such as "sink/archive".
func (r Remote) Tap(ctx context.Context, component string, rate int, visit func(Sample) error) error {
	_, err := control.Stream(ctx, r.DataDir, control.CallTap, engine.TapRequest{Component: component, Rate: rate}, visit)
	return err
}

// Description is a component as a running agent has it.
type Description = engine.Description

// Describe looks up a component, which is named as for [Remote.Tap].
func (r Remote) Describe(ctx context.Context, component string) (Description, error) {
	return control.Call[Description](ctx, r.DataDir, control.CallDescribe, component)
}
