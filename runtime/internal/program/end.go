package program

import (
	"bytes"
	"context"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// maxEndOutput is the most that a program may write at the end of its input. Each line also counts [step.EmitCost].
const maxEndOutput = 256 << 20

// Tick implements [pool.Guest]. The last tick ends the program's input, and each line that it then writes becomes an
// event. Other ticks do nothing.
func (g *Guest) Tick(ctx context.Context, b *pipeline.Batch, last bool) error {
	p := g.process
	if !last || p == nil || p.exited {
		return nil
	}
	defer p.stopWith(ctx)()
	p.output = p.output[:0]
	p.maxOutput = maxEndOutput
	if err := p.finish(g.config.Timeout); err != nil {
		return err
	}
	if len(p.output)+bytes.Count(p.output, newline)*step.EmitCost > maxEndOutput {
		return p.instance.Fault(abi.ErrCallOutput)
	}
	for line := range bytes.Lines(p.output) {
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, newline), []byte("\r"))
		if len(line) > 0 {
			b.Add(line)
		}
	}
	if g.config.Format != "json" {
		return nil
	}
	return g.readClosingAnswers(ctx, b)
}

// readClosingAnswers replaces the events of b, whose bodies are JSON answers, with the events that those describe.
// An answer that is malformed, or that has an error, becomes a failed event.
func (g *Guest) readClosingAnswers(ctx context.Context, b *pipeline.Batch) error {
	result, err := admin.Filter{Interceptor: closingAnswers{g.config.MaxOutput}}.Apply(ctx, b)
	for _, failure := range result.Failures {
		b.Add(failure.Event.Body()).Fail(failure.Reason)
	}
	return err
}

// closingAnswers is an interceptor that takes each body as the JSON answer to an event with no body.
type closingAnswers struct{ maxOutput int64 }

func (c closingAnswers) Intercept(_ context.Context, b *pipeline.Batch) error {
	protocol := &jsonProtocol{fail: pipeline.Event.Fail}
	for e := range b.All() {
		answer := bytes.Clone(e.Body())
		e.SetBody(nil)
		size, err := protocol.apply(e, answer, c.maxOutput)
		if size > c.maxOutput {
			err = step.ErrOutput
		}
		if err != nil {
			e.Fail(err.Error())
		}
	}
	return nil
}
