package admin

import (
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/engine"
	"github.com/sluice-stream/sluice/pipeline/internal/rehearsal"
)

type (
	// Rehearsal is a config through which events can be run with no source, channel or destination open.
	Rehearsal = rehearsal.Setup
	// Run is a rehearsal at one source.
	Run = rehearsal.Run
	// Step is one thing that a component did in a [Run].
	Step = rehearsal.Step
	// Failure is a dead letter of a [Run].
	Failure = rehearsal.Failure
	// MissingError says that a filter of a [Rehearsal] needs a variable or a secret file.
	MissingError = rehearsal.MissingError
)

// LoadOffline is like [Load], for a machine that lacks the config's variables, secret files, certificates and keytabs.
func LoadOffline(file string, options agent.Options) (*Agent, error) {
	return load(func(file string, o engine.Options) (*engine.Agent, error) {
		o.Offline = new(config.Offline)
		return engine.Load(file, o)
	}, file, options)
}

// LoadRehearsal is like [LoadOffline], but sees only the variables and secret files that it is given. Its filters may
// write in tempDir.
func LoadRehearsal(file string, options agent.Options, env, secretFiles map[string]string, tempDir string) (Rehearsal, error) {
	o := forEngine(options)
	o.Offline = &config.Offline{Isolated: true, Env: env, SecretFiles: secretFiles}
	c, err := config.Load(file, o.ForConfig())
	if err != nil {
		return Rehearsal{}, &ConfigError{Err: err}
	}
	return Rehearsal{Config: c, TempDir: tempDir, Log: o.Log}, nil
}

// Suggest ends a message about a name that is not among names.
func Suggest(typed string, names []string) string { return config.Suggest(typed, names) }
