// Package program drives a WASI command that answers each line of its stdin with
// a line on its stdout, as docs/wasi-programs.md describes.
package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// Config is what a program is started with.
type Config struct {
	Sandbox sandbox.Config
	// Args starts with the program's name.
	Args []string
	// Mounts holds directories, by the path that the program knows them by.
	Mounts map[string]string
	// Opened hears of each file that the program opens in them.
	Opened *OpenedFiles
	// Format is "text", to send bodies, or "json", to send whole events.
	Format    string
	Timeout   time.Duration
	MaxOutput int64
	// Fail settles an event that cannot be sent, or that the program fails on purpose.
	Fail func(e pipeline.Event, reason string)
	// Slow is told why events take more starts of the program than they need.
	Slow func(advice string)
}

// A protocol says which events a program can be sent, and what its answers mean.
type protocol interface {
	// refusal says why e cannot be sent, if it cannot.
	refusal(e pipeline.Event) string
	// apply carries out an answer that is not empty, and returns how much output it counts as.
	// It may give up once that is past limit. With an error, e may have been edited.
	apply(e pipeline.Event, answer []byte, limit int64) (int64, error)
}

// A Guest is a program, which it starts again whenever it has exited. It implements [pool.Guest].
type Guest struct {
	module   *sandbox.Module
	config   Config
	encoder  format.Encoder
	protocol protocol
	process  *process
	line     []byte

	buffers   bool      // the program answers only at the end of its input
	unmatched *pool.Job // the last job whose answers could not be matched to its events in bulk
}

// Start runs m, which exports _start, until it asks for its first line.
func Start(ctx context.Context, m *sandbox.Module, config Config) (*Guest, error) {
	encoder, err := format.NewEncoder(config.Format, format.Options{})
	if err != nil {
		return nil, err
	}
	g := &Guest{module: m, config: config, encoder: encoder, protocol: textProtocol{}}
	if config.Format == "json" {
		g.protocol = &jsonProtocol{fail: config.Fail}
	}
	if err := g.prepare(ctx); err != nil {
		return nil, err
	}
	return g, nil
}

// prepare makes sure that a process is waiting for input.
func (g *Guest) prepare(ctx context.Context) (err error) {
	if g.process != nil && !g.process.exited {
		return nil
	}
	g.Close()
	if g.process, err = launch(ctx, g.module, g.config); err != nil {
		return fmt.Errorf("start the filter: %w", err)
	}
	return nil
}

// Process implements [pool.Guest].
func (g *Guest) Process(ctx context.Context, job *pool.Job) (finished int, err error) {
	if err := g.prepare(ctx); err != nil {
		return 0, err
	}
	if g.buffers && job != g.unmatched {
		round, err := g.gather(job)
		if err != nil {
			return 0, err
		}
		if len(round) >= minRound {
			return g.processRound(ctx, job, round)
		}
	}

	defer g.process.stopWith(ctx)()
	for ; job.From+finished < job.To && !g.process.exited; finished++ {
		if job.Batch.CheckGrowth(job.From+finished) != nil {
			break // the pool finds that too
		}
		if err := g.processOne(job.Batch.At(job.From + finished)); err != nil {
			return finished, err
		}
	}
	return finished, nil
}

// processOne sends a single line, so whatever the program writes before it asks for the next belongs to e.
func (g *Guest) processOne(e pipeline.Event) (err error) {
	if reason := g.protocol.refusal(e); reason != "" {
		g.config.Fail(e, reason)
		return nil
	}
	p := g.process
	if g.line, err = g.encoder.AppendRecord(g.line[:0], e); err != nil {
		return err
	}
	if err := p.feed(g.line, g.config.MaxOutput, g.config.Timeout); err != nil {
		return err
	}
	unanswered := !p.exited && !bytes.HasSuffix(p.output, newline)
	if unanswered {
		if err := p.finish(g.config.Timeout); err != nil {
			return err
		}
	}
	if err := checkCount(p.output, 1); err != nil {
		return p.instance.Fault(err)
	}
	g.buffers = unanswered
	if unanswered {
		g.config.Slow("the program answers only at the end of its input, so it is started again and again and keeps no state; " +
			"flush its stdout after each line (Python: -u)")
	}
	return g.settle(e, g.line, bytes.TrimSuffix(p.output, newline))
}

// settle carries out the answer to a line. After an error, e is untouched.
func (g *Guest) settle(e pipeline.Event, line, answer []byte) error {
	if bytes.Equal(answer, line[:len(line)-1]) {
		return nil
	}
	answer = bytes.TrimSuffix(answer, []byte("\r"))
	if len(answer) == 0 {
		e.Drop()
		return nil
	}
	size, err := g.protocol.apply(e, answer, g.config.MaxOutput)
	if size > g.config.MaxOutput {
		err = step.ErrOutput
	}
	if err != nil {
		e.Restore()
		return g.process.instance.Fault(err)
	}
	return nil
}

var newline = []byte("\n")

// checkCount says what is wrong if output is not want lines. The last needs no line feed.
func checkCount(output []byte, want int) error {
	got := bytes.Count(output, newline)
	if len(output) > 0 && !bytes.HasSuffix(output, newline) {
		got++
	}
	switch {
	case got < want:
		return errors.New("gave no answer to a line; answer every line, with an empty one to drop its event")
	case got > want:
		return errors.New(`gave more than one answer to a line; print anything else to stderr, and split events with format = "json"`)
	}
	return nil
}

// Forgetful reports whether the program is started anew so often that it can keep no state.
func (g *Guest) Forgetful() bool { return g.buffers }

// Close implements [pool.Guest].
func (g *Guest) Close() {
	if g.process != nil {
		g.process.close()
		g.process = nil
	}
}
