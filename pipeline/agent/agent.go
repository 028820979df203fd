// Package agent runs the pipeline that a TOML file describes.
//
//	a, err := agent.Load("agent.toml", agent.Options{Components: []pipeline.Definition{taildir.Source, file.Sink}})
//	if err != nil {
//		return err
//	}
//	return a.Run(ctx)
package agent

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline/internal/engine"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// Agent is a checked config, which can be run. Its other methods may be called while Run is running.
type Agent struct{ engine *engine.Agent }

// Load reads and checks a config. It opens no channel and no connection.
//
// Its error lists every mistake in the config, one to a line, each with its place. The error matches
// [io/fs.ErrNotExist] or [io/fs.ErrPermission] if the only mistakes are files that cannot be read, such as a secret.
func Load(file string, options Options) (*Agent, error) {
	loaded, err := engine.Load(file, options.forEngine())
	if err != nil {
		return nil, err
	}
	return &Agent{loaded}, nil
}

// Parse is like [Load], but takes the config from text. Relative paths still count from the directory of file.
func Parse(file, text string, options Options) (*Agent, error) {
	parsed, err := engine.Parse(file, text, options.forEngine())
	if err != nil {
		return nil, err
	}
	return &Agent{parsed}, nil
}

// Run runs the agent until ctx ends or, with [Options.Drain], until all is delivered. It then stops the sources
// and keeps delivering until the config's shutdown_timeout. What is undelivered then is saved for the next run.
// It fails if it cannot start, if any event was lost, or if a drain is interrupted or leaves stranded events.
func (a *Agent) Run(ctx context.Context) error { return a.engine.Run(ctx) }

// Reloaded says what a reload did. Each entry is a kind and a name, such as "sink archive".
type Reloaded struct {
	// Changed are the components that were added, restarted, resized or rewired.
	Changed []string
	// Removed are the components that the new config lacks.
	Removed []string
}

// Reload reads the config again, and restarts only what has changed. After an error nothing has changed, and the
// problems in [Agent.Status] say why until a reload succeeds.
func (a *Agent) Reload(ctx context.Context) (Reloaded, error) {
	done, err := a.engine.Reload(ctx)
	return Reloaded(done), err
}

// Status is an agent at one moment. Package [status] describes its parts.
type Status = status.Agent

// Status describes the current run, or else the last one. Before the agent has started it is empty.
func (a *Agent) Status() Status { return a.engine.Status() }

// DataDir returns the directory where the agent keeps its state.
func (a *Agent) DataDir() string { return a.engine.DataDir() }
