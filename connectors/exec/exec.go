// Package exec runs a command and reads the lines that it prints.
package exec

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Source is the source of type "exec".
var Source = pipeline.DefineSource[source]("exec", sample)

const (
	activity = "running the command"
	// steadyAfter is how long a restarted command must run to count as recovered.
	steadyAfter = 5 * time.Second
)

type source struct {
	Command         any           `toml:"command,required"`
	Shell           []string      `toml:"shell" default:"/bin/sh,-c"`
	Dir             pipeline.Path `toml:"dir"`
	Restart         string        `toml:"restart" default:"on_early_failure" enum:"on_early_failure,on_failure,always,never"`
	RestartDelay    time.Duration `toml:"restart_delay" default:"1s" min:"1ms"`
	MaxRestartDelay time.Duration `toml:"max_restart_delay" default:"30s" min:"1ms"`
	StopTimeout     time.Duration `toml:"stop_timeout" default:"2s" min:"1ms"`
	lines.Text

	env       pipeline.Env
	arguments []string // may hold secrets
}

func (s *source) Check(env pipeline.Env) error {
	var err error
	s.arguments, err = s.parseCommand()
	return errors.Join(err, s.Text.Check(env))
}

func (s *source) parseCommand() (arguments []string, _ error) {
	switch command := s.Command.(type) {
	case string:
		if len(s.Shell) == 0 {
			return nil, pipeline.KeyErrorf("shell", `the list is empty; write one like ["/bin/sh", "-c"]`)
		}
		if strings.TrimSpace(command) != "" {
			return append(slices.Clone(s.Shell), command), nil
		}
	case []any:
		for i, value := range command {
			argument, ok := value.(string)
			if !ok {
				return nil, pipeline.KeyErrorf("command", "item %d is not a string; put it in quotes", i+1)
			}
			arguments = append(arguments, argument)
		}
		if len(arguments) > 0 && arguments[0] != "" {
			return arguments, nil
		}
	}
	return nil, pipeline.KeyErrorf("command", `write a line for the shell, or a list like ["tail", "-F", "app.log"]`)
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	return nil
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	backoff := pipeline.Backoff{Min: s.RestartDelay, Max: max(s.RestartDelay, s.MaxRestartDelay)}
	for {
		began := time.Now()
		steady := time.AfterFunc(steadyAfter, func() { s.env.Health.Report(activity, nil) })
		printed, err := s.runOnce(ctx, in)
		steady.Stop()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil && printed && s.Restart == "on_early_failure" {
			err = fmt.Errorf(`%w; it is not run again, since that could repeat its lines; if it would not, set restart = "on_failure"`, err)
		}
		s.env.Health.Report(activity, err)
		if !s.runsAgain(printed, err) {
			return nil
		}
		if time.Since(began) >= backoff.Max {
			backoff.Reset()
		}
		if backoff.Wait(ctx) != nil {
			return nil
		}
	}
}

// runsAgain reports whether another run follows one that ended with err.
func (s *source) runsAgain(printed bool, err error) bool {
	switch {
	case s.env.Drain:
		return false
	case s.Restart == "on_early_failure":
		return err != nil && !printed
	case s.Restart == "on_failure":
		return err != nil
	}
	return s.Restart == "always"
}
