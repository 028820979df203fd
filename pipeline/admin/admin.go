// Package admin looks into an agent and repairs its stored data. It serves the sluice command.
//
// It is not part of Sluice's compatibility promise: any release may change it. To embed an agent, use package [agent].
package admin

import (
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/engine"
)

//nolint:revive // The engine documents these.
type (
	Agent           = engine.Agent
	ConfigError     = engine.ConfigError
	DeadLetter      = engine.DeadLetter
	DeadLetterQuery = engine.DeadLetterQuery
	Description     = engine.Description
	Inspection      = engine.Inspection
	Node            = engine.Node
	Path            = engine.Path
	Remote          = engine.Remote
	Replay          = engine.Replay
	Replayed        = engine.Replayed
	Sample          = engine.Sample
	Stranded        = engine.Stranded
)

// Mistakes lists what is wrong with a config. A [ConfigError] from loading one wraps it.
type Mistakes = config.Mistakes

// MaxTapRate bounds the events a second that one tap copies.
const MaxTapRate = engine.MaxTapRate

//nolint:revive // The engine documents these.
var (
	ErrNotRunning   = engine.ErrNotRunning
	Builtins        = engine.Builtins
	Locate          = engine.Locate
	OpenInterceptor = engine.OpenInterceptor
)

// Load reads and checks a whole config, as [agent.Load] does.
func Load(file string, options agent.Options) (*Agent, error) {
	return engine.Load(file, forEngine(options))
}

// LoadStorage is like [Load], but reads only the keys that say where data is stored.
func LoadStorage(file string, options agent.Options) (*Agent, error) {
	return engine.LoadStorage(file, forEngine(options))
}

// Schema returns the JSON Schema of the configs that these options allow, ready for [encoding/json].
func Schema(options agent.Options) any { return engine.Schema(forEngine(options)) }

func forEngine(o agent.Options) engine.Options {
	return engine.Options{
		Components: o.Components, ReadOnly: o.ReadOnly, Reporters: engine.Reporters(o.Reporters), Log: o.Log, Stdin: o.Stdin, Stdout: o.Stdout,
	}
}
