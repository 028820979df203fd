package pipeline

import (
	"io"
	"log/slog"
)

// Env is what the agent gives a component. Metrics and Health outlive a restart of the component.
type Env struct {
	// Name is the component's name in the config.
	Name string
	// ConfigDir is what relative paths count from. A [Path] already does.
	ConfigDir string
	// DataDir is the component's own directory in the agent's. It may not exist yet.
	DataDir string
	// CacheDir is shared, and holds only what can be made again. It may not exist yet, and is empty when
	// nothing may be written.
	CacheDir string
	// Drain tells a source to read what is there now, then finish.
	Drain bool

	// Log already names the component. It limits how often a message repeats. Never log a payload or a secret.
	Log     *slog.Logger
	Metrics *Metrics
	Health  *Health

	Stdin  io.Reader
	Stdout io.Writer
}

// NewEnv returns an Env for using a component outside an agent. It has no directories and no standard streams.
func NewEnv(name string, log *slog.Logger) Env {
	log = slog.New(newThrottle(log.Handler()))
	return Env{Name: name, Log: log, Metrics: new(Metrics), Health: &Health{log: log}}
}
