// Package engine runs the components of a config. Packages agent and admin are its public faces.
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
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/selectors"
)

// Builtins returns the channel and selector types that every agent has.
func Builtins() []pipeline.Definition {
	return []pipeline.Definition{
		channels.Memory, channels.File, channels.Spillable,
		selectors.Replicating, selectors.Multiplexing, selectors.LoadBalancing,
	}
}

// Options says how to run an agent. Only Components is needed.
type Options struct {
	// Components are the types that the config may use besides the [Builtins].
	Components []pipeline.Definition
	// Drain makes Run deliver what the sources hold now, and return.
	Drain bool
	// ReadOnly keeps Load from caching compiled modules in the data directory.
	ReadOnly bool
	// Watch makes Run reload when the config file, or a module or other file that it names, changes.
	Watch bool
	// NoSocket leaves out the control socket, which would stop the fake clock of a [testing/synctest] bubble.
	// A replay then reaches the run of this same Agent.
	NoSocket bool
	// Translate, if set, turns the content of the file that Load reads into TOML, also at each reload.
	Translate func(text []byte) (toml string, err error)

	// Reporters make the reporters. Each is made anew when its keys in [monitoring] change.
	Reporters []func() Reporter
	// Metrics, if set, holds the program's own counters and gauges, to be reported with the agent's.
	Metrics *pipeline.Metrics

	// Log defaults to [slog.Default], and the streams to the process's.
	Log    *slog.Logger
	Stdin  io.Reader
	Stdout io.Writer
}

func (o Options) forConfig() config.Options {
	c := config.Options{Definitions: slices.Concat(Builtins(), o.Components), Cache: !o.ReadOnly, Translate: o.Translate}
	for _, build := range o.Reporters {
		c.Reporters = append(c.Reporters, func() any { return build() })
	}
	return c
}

// Schema returns the JSON Schema of the configs that these options allow, ready for [encoding/json].
func Schema(options Options) any { return config.Schema(options.forConfig()) }

// ConfigError is the error of [Load] and [Parse]: every mistake in the config, one to a line, each with its place.
// It matches [io/fs.ErrNotExist] or [io/fs.ErrPermission] if the only mistakes are files that the config names, such as
// a secret, which cannot be read.
type ConfigError struct{ mistakes error }

func (e *ConfigError) Error() string { return e.mistakes.Error() }
func (e *ConfigError) Unwrap() error { return e.mistakes }

// Agent is a checked config, which can be run.
type Agent struct {
	options Options
	read    func(config.Options) (*config.Config, error)
	loaded  atomic.Pointer[config.Config]
	seen    atomic.Pointer[stamps]  // the files of the latest read, whether that succeeded or not
	current atomic.Pointer[running] // the latest run that got as far as starting
	// storageOnly says that loaded is not a whole config yet.
	storageOnly bool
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
// no module. The rest of the config is read if the agent has to run.
func LoadStorage(file string, options Options) (*Agent, error) {
	a := newAgent(options, func(o config.Options) (*config.Config, error) { return config.Load(file, o) })
	c, err := config.LoadStorage(file, options.forConfig())
	if err != nil {
		return nil, &ConfigError{err}
	}
	a.loaded.Store(c)
	a.storageOnly = true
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
	if err := a.loadWhole(); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Agent) loadWhole() error {
	c, err := a.readConfig()
	if err != nil {
		return err
	}
	a.loaded.Store(c)
	a.storageOnly = false
	return nil
}

func (a *Agent) readConfig() (*config.Config, error) {
	seen := stamps{}
	defer a.seen.Store(&seen)
	o := a.options.forConfig()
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
