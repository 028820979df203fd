// Package agent runs the pipeline that a TOML file describes.
//
//	a, err := agent.Load("agent.toml", agent.Options{Components: []pipeline.Definition{taildir.Source, file.Sink}})
//	if err != nil {
//		return err
//	}
//	return a.Run(ctx)
package agent

import (
	"cmp"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"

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

	// Log defaults to [slog.Default], and the streams to the process's.
	Log    *slog.Logger
	Stdin  io.Reader
	Stdout io.Writer
}

// ConfigError is the error of [Load] and [Parse]: every mistake in the config, one to a line, each with its place.
type ConfigError struct{ mistakes error }

func (e *ConfigError) Error() string { return e.mistakes.Error() }

// Agent is a checked config, which can be run.
type Agent struct {
	config  *config.Config
	options Options
	current atomic.Pointer[running] // the latest run that got as far as starting
}

// Load reads and checks a config. It opens no channel and no connection.
func Load(file string, options Options) (*Agent, error) {
	return load(options, func(o config.Options) (*config.Config, error) { return config.Load(file, o) })
}

// Parse is like [Load], with text standing for the file's content.
func Parse(file, text string, options Options) (*Agent, error) {
	return load(options, func(o config.Options) (*config.Config, error) { return config.Parse(file, text, o) })
}

func load(options Options, read func(config.Options) (*config.Config, error)) (*Agent, error) {
	options.Log = cmp.Or(options.Log, slog.Default())
	options.Stdin, options.Stdout = cmp.Or[io.Reader](options.Stdin, os.Stdin), cmp.Or[io.Writer](options.Stdout, os.Stdout)
	options.Components = slices.Concat(Builtins(), options.Components)
	c, err := read(config.Options{Definitions: options.Components, Cache: !options.ReadOnly})
	if err != nil {
		return nil, &ConfigError{err}
	}
	return &Agent{config: c, options: options}, nil
}

// DataDir returns the directory where the agent keeps its state.
func (a *Agent) DataDir() string { return string(a.config.Agent.DataDir) }
