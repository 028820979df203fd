// Package admin looks into an agent and repairs its stored data. It serves the sluice command.
//
// It is not part of Sluice's compatibility promise: any release may change it. To embed an agent, use package [agent].
//
// It has three parts:
//
//   - An [Agent] is a config and its data directory. Its methods work whether or not the agent is running.
//   - A [Remote] is a running agent. Its methods return [ErrNotRunning] if there is none.
//   - [Schema], [Builtins] and [OpenInterceptor] work on component types, with no config.
package admin

import (
	"cmp"
	"log/slog"

	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/engine"
)

// Agent is a config and its data directory. A method that changes data asks the running agent to do it, in whichever
// process that runs. If none is running, the method locks the data directory and does the work itself.
type Agent struct {
	file    string
	options engine.Options
	engine  *engine.Agent
}

// ConfigError is the error of a config that has mistakes, or of a name that the config lacks.
// [agent.Load] returns it too.
type ConfigError = engine.ConfigError

// Mistakes lists what is wrong with a config, each with its line. The [ConfigError] of a load wraps it.
type Mistakes = config.Mistakes

// Load reads and checks a whole config, as [agent.Load] does, but writes nothing.
func Load(file string, options agent.Options) (*Agent, error) {
	return load(engine.Load, file, options)
}

// LoadStorage is like [Load], but reads only the keys that say where data is stored. So it needs no secret and
// no module. [Agent.Paths] must not be called on the result.
func LoadStorage(file string, options agent.Options) (*Agent, error) {
	return load(engine.LoadStorage, file, options)
}

func load(read func(string, engine.Options) (*engine.Agent, error), file string, options agent.Options) (*Agent, error) {
	a := &Agent{file: file, options: forEngine(options)}
	var err error
	a.engine, err = read(file, a.options)
	if err != nil {
		return nil, err
	}
	return a, nil
}

// forEngine returns the options that matter to an agent whose sources do not run.
func forEngine(o agent.Options) engine.Options {
	return engine.Options{
		Components: o.Components,
		ReadOnly:   true,
		Translate:  o.Translate,
		Reporters:  engine.Reporters(o.Reporters),
		Log:        cmp.Or(o.Log, slog.Default()),
		Stdin:      o.Stdin,
		Stdout:     o.Stdout,
	}
}

// DataDir returns the directory where the agent keeps its state.
func (a *Agent) DataDir() string { return a.engine.DataDir() }
