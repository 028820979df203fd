// Package engine runs the components of a config. Packages agent and admin are its public faces.
//
// To follow a run, read run.go, transition.go (how a start or a reload changes what runs) and shutdown.go.
package engine

import (
	"cmp"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/selectors"
)

// Builtins returns the channel and selector types that every agent has.
func Builtins() []pipeline.Definition {
	return []pipeline.Definition{
		channels.Memory, channels.File, channels.Spillable,
		selectors.Replicating, selectors.Multiplexing, selectors.Rules, selectors.LoadBalancing,
	}
}

// Options are those of package agent, which documents them, and the last two.
type Options struct {
	Components   []pipeline.Definition
	Drain        bool
	CloseWindows bool
	Watch        bool
	ReadOnly     bool
	Translate    func(text []byte) (toml string, err error)
	Reporters    []func() Reporter
	Metrics      *pipeline.Metrics
	Log          *slog.Logger
	Stdin        io.Reader
	Stdout       io.Writer

	// Offline is for a config that is only checked, away from the machine that will run it.
	Offline *config.Offline
	// NoSocket leaves out the control socket, which would stop the fake clock of a [testing/synctest] bubble.
	NoSocket bool
}

// ForConfig returns the options for loading a config.
func (o Options) ForConfig() config.Options {
	c := config.Options{
		Definitions: slices.Concat(Builtins(), o.Components),
		Cache:       !o.ReadOnly,
		Translate:   o.Translate,
		Offline:     o.Offline,
	}
	for _, build := range o.Reporters {
		c.Reporters = append(c.Reporters, func() any { return build() })
	}
	return c
}

// ConfigError is the error of [Load] and [Parse]: every mistake in the config, one to a line, each with its place.
// It matches [io/fs.ErrNotExist] or [io/fs.ErrPermission] if the only mistakes are files that the config names, such as
// a secret, which cannot be read.
type ConfigError struct{ Err error }

func (e *ConfigError) Error() string { return e.Err.Error() }
func (e *ConfigError) Unwrap() error { return e.Err }

// Agent is a checked config, which can be run.
type Agent struct {
	options   Options
	read      func(config.Options) (*config.Config, error)
	loaded    atomic.Pointer[config.Config]
	seen      atomic.Pointer[fileStates] // the files of the latest read, whether that succeeded or not
	latestRun atomic.Pointer[running]    // the latest run that got as far as starting
}

// Load reads and checks a config. It opens no channel and no connection.
func Load(file string, options Options) (*Agent, error) {
	return load(options, func(o config.Options) (*config.Config, error) { return config.Load(file, o) })
}

// Parse is like [Load], with text standing for the file's content.
func Parse(file, text string, options Options) (*Agent, error) {
	return load(options, func(o config.Options) (*config.Config, error) { return config.Parse(file, text, o) })
}

// LoadStorage is like [Load], but reads only the keys that say where data is stored. So it needs no secret and
// no module. The result cannot be run.
func LoadStorage(file string, options Options) (*Agent, error) {
	a := newAgent(options, nil)
	c, err := config.LoadStorage(file, options.ForConfig())
	if err != nil {
		return nil, &ConfigError{err}
	}
	a.loaded.Store(c)
	return a, nil
}

func newAgent(options Options, read func(config.Options) (*config.Config, error)) *Agent {
	options.Log = cmp.Or(options.Log, slog.Default())
	options.Stdin = cmp.Or[io.Reader](options.Stdin, os.Stdin)
	options.Stdout = cmp.Or[io.Writer](options.Stdout, os.Stdout)
	return &Agent{options: options, read: read}
}

func load(options Options, read func(config.Options) (*config.Config, error)) (*Agent, error) {
	a := newAgent(options, read)
	c, err := a.readConfig()
	if err != nil {
		return nil, err
	}
	a.loaded.Store(c)
	return a, nil
}

func (a *Agent) readConfig() (*config.Config, error) {
	seen := fileStates{}
	defer a.seen.Store(&seen)
	o := a.options.ForConfig()
	o.WillRead = seen.add
	c, err := a.read(o)
	if err != nil {
		return nil, &ConfigError{err}
	}
	return c, nil
}

func (a *Agent) config() *config.Config { return a.loaded.Load() }

func (a *Agent) shutdownTimeout() time.Duration { return a.config().Agent.ShutdownTimeout }

// DataDir returns the directory where the agent keeps its state.
func (a *Agent) DataDir() string { return string(a.config().Agent.DataDir) }

// Paths returns every way from a source, through a channel, to a sink or sink group, with its guarantee.
func (a *Agent) Paths() []checkpoint.Path { return checkpoint.NewPlan(a.config()).Paths() }
