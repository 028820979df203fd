package engine

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/control"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// ErrNotRunning means that no agent runs in a data directory.
var ErrNotRunning = control.ErrNotRunning

// Remote reaches a running agent, in any process, through a socket in its data directory that only its user can open.
type Remote struct{ DataDir string }

// Remote returns the way to this agent for other processes.
func (a *Agent) Remote() Remote { return Remote{a.DataDir()} }

// Locate finds an agent by its data directory, or by its config file. Of that it reads only the table [agent], so
// an edit that the agent has rejected is seldom in the way.
func Locate(path string) (Remote, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return Remote{path}, nil
	}
	dir, err := config.DataDirOf(path)
	if err != nil {
		return Remote{}, &ConfigError{fmt.Errorf("%w\nname a config file that can be read, or the agent's data directory", err)}
	}
	return Remote{dir}, nil
}

// Status is like [Agent.Status].
func (r Remote) Status(ctx context.Context) (status.Agent, error) {
	s, err := control.Call[status.Agent](ctx, r.DataDir, "status", struct{}{})
	for _, p := range s.Problems {
		for i, c := range s.Components {
			if c.Kind == p.Kind && c.Name == p.Name && c.Source == p.Source {
				s.Components[i].Health = errors.New(p.Reason)
			}
		}
	}
	return s, err
}

// Reload is like [Agent.Reload].
func (r Remote) Reload(ctx context.Context) (Reloaded, error) {
	return control.Call[Reloaded](ctx, r.DataDir, "reload", struct{}{})
}

// Release lets a filter try again after it has held its source back.
func (r Remote) Release(ctx context.Context, filter string) error {
	_, err := control.Call[struct{}](ctx, r.DataDir, "release", filter)
	return err
}
