package agent

import (
	"context"
	"io"
	"log/slog"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/engine"
)

// Options says how to run an agent. Only Components is needed.
type Options struct {
	// Components are the types that the config may use. The channels memory, file and spillable, and the
	// selectors replicating, multiplexing and load_balancing, are always there.
	Components []pipeline.Definition
	// Drain makes Run deliver what the sources hold now, and return.
	Drain bool
	// CloseWindows fires every timer of the filters at the end of a drain. Otherwise they wait for the next run.
	CloseWindows bool
	// Watch makes Run reload when the config file, or a module or other file that it names, changes.
	Watch bool
	// ReadOnly keeps Load from caching compiled modules in the data directory. Set it to only check a config.
	ReadOnly bool
	// Translate, if set, turns the content of the file that Load reads into TOML, also at each reload.
	Translate func(text []byte) (toml string, err error)

	// Reporters are the functions that make the reporters. Each is called again when its keys in [monitoring] change.
	Reporters []func() Reporter
	// Metrics, if set, holds the program's own counters and gauges, to be reported with the agent's.
	Metrics *pipeline.Metrics

	// Log defaults to [slog.Default].
	Log *slog.Logger
	// Stdin and Stdout are for the components that use them. They default to the process's.
	Stdin  io.Reader
	Stdout io.Writer
}

// Reporter publishes an agent's status. It is a pointer to a struct whose tagged fields are filled, as those of a
// [pipeline.Definition] are, from the table [monitoring], which all reporters share.
type Reporter interface {
	// Report runs until ctx ends, which is after the agent's sinks have stopped. A reporter that the config does not
	// ask for returns nil at once. If Report fails, the agent's health shows the error, and a new reporter is made and
	// run. The function status may be called at any time. Its problems and health hold no text that
	// [pipeline.Private] has marked.
	Report(ctx context.Context, env pipeline.Env, status func() Status) error
}

func (o Options) forEngine() engine.Options {
	return engine.Options{
		Components: o.Components, Drain: o.Drain, CloseWindows: o.CloseWindows,
		Watch: o.Watch, ReadOnly: o.ReadOnly, Translate: o.Translate,
		Reporters: engine.Reporters(o.Reporters), Metrics: o.Metrics, Log: o.Log, Stdin: o.Stdin, Stdout: o.Stdout,
	}
}
