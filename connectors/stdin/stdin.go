// Package stdin reads lines from the agent's standard input.
package stdin

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Source is the source of type "stdin".
var Source = pipeline.DefineSource[source]("stdin", sample)

const blockSize = 256 << 10

type source struct {
	lines.Config

	env pipeline.Env
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	if env.Stdin == nil {
		return errors.New("this agent was given no standard input")
	}
	s.env = env
	return nil
}

// Run sends what each read brings. However the input ends, an unfinished line goes out too: it cannot be read again.
func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	splitter, size, buffer := s.NewSplitter(0), in.BatchSize(), make([]byte, blockSize)
	var readErr error
	for readErr == nil && ctx.Err() == nil {
		var block []byte
		block, readErr = read(ctx, s.env.Stdin, buffer)
		for len(block) > 0 {
			b := pipeline.NewBatch()
			block = splitter.Split(b, block, size)
			send(in, b)
		}
	}
	b := pipeline.NewBatch()
	splitter.Finish(b)
	send(in, b)
	if errors.Is(readErr, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("read standard input: %w", readErr)
}

func send(in pipeline.Intake, b *pipeline.Batch) {
	if b.Len() == 0 {
		b.Release()
		return
	}
	// Send fails only at the shutdown deadline. Going on lets it count the rest of the block as lost too.
	_ = in.Send(b)
}
