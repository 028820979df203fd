// Package stdin reads lines from the agent's standard input.
package stdin

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Source is the source of type "stdin".
var Source = pipeline.DefineSource[source]("stdin", sample)

type source struct {
	lines.Text

	env pipeline.Env
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	if env.Stdin == nil {
		return errors.New("this agent was given no standard input")
	}
	s.env = env
	return nil
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	if err := s.Stream(ctx, s.env.Stdin, in, s.env.Log); err != nil {
		return fmt.Errorf("read standard input: %w", err)
	}
	return nil
}
