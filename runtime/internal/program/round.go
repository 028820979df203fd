package program

import (
	"bytes"
	"context"
	"slices"

	"github.com/sluice-stream/sluice/runtime/internal/pool"
)

const (
	// minRound is the fewest lines for which two runs are worth it, and prove something.
	minRound = 4
	// roundBytes is the input at which a round is full.
	roundBytes = 512 << 10
	// roundGrowth is how many times its input a round may write, beyond max_output.
	roundGrowth = 8
)

// gather returns the lines for a round: those of the job's next events, less any that cannot be sent.
func (g *Guest) gather(job *pool.Job) (lines [][]byte, err error) {
	g.line = g.line[:0]
	lines = make([][]byte, 0, job.To-job.From)
	for i := job.From; i < job.To && len(g.line) < roundBytes; i++ {
		e := job.Batch.At(i)
		if g.protocol.refusal(e) != "" {
			continue
		}
		start := len(g.line)
		if g.line, err = g.encoder.AppendRecord(g.line, e); err != nil {
			return nil, err
		}
		lines = append(lines, g.line[start:])
	}
	return lines, nil
}

// processRound runs many lines at once through a program that buffers its output.
//
// Only their order then ties answers to lines, and counting them is not enough: a missing answer
// and a spare one would shift all those between. So a second run takes the lines in another order,
// where no line has the same neighbour. Unless the two agree, each event gets a run to itself.
func (g *Guest) processRound(ctx context.Context, job *pool.Job, lines [][]byte) (finished int, err error) {
	answers, err := g.runAll(ctx, lines)
	if err != nil {
		return 0, err
	}
	again, err := g.runAll(ctx, reorder(lines))
	if err != nil {
		return 0, err
	}
	if !slices.EqualFunc(reorder(answers), again, bytes.Equal) {
		g.config.Slow("the program buffers answers that differ from run to run, so it is started for each event; " +
			"flush its stdout after each line (Python: -u)")
		g.unmatched = job
		return g.Process(ctx, job)
	}

	for n := 0; n < len(lines); finished++ {
		if job.Batch.CheckGrowth(job.From+finished) != nil {
			break // the pool finds that too
		}
		e := job.Batch.At(job.From + finished)
		if reason := g.protocol.refusal(e); reason != "" {
			g.config.Fail(e, reason)
			continue
		}
		if err := g.settle(e, lines[n], answers[n]); err != nil {
			return finished, err
		}
		n++
	}
	return finished, nil
}

// runAll gives a process some lines and then the end of its input, and returns as many answers.
func (g *Guest) runAll(ctx context.Context, lines [][]byte) ([][]byte, error) {
	if err := g.prepare(ctx); err != nil {
		return nil, err
	}
	p := g.process
	input := bytes.Join(lines, nil)
	defer p.stopWith(ctx)()
	if err := p.feed(input, g.config.MaxOutput+roundGrowth*int64(len(input)), g.config.Timeout); err != nil {
		return nil, err
	}
	g.buffers = bytes.Count(p.output, newline) < len(lines)
	if err := p.finish(g.config.Timeout); err != nil {
		return nil, err
	}
	if err := checkCount(p.output, len(lines)); err != nil {
		return nil, p.instance.Fault(err)
	}
	return bytes.Split(bytes.TrimSuffix(p.output, newline), newline), nil
}

// reorder returns every second line, starting with the second, and then the others.
// No stretch of lines stays together, so none can hide a missing answer behind a spare one.
func reorder(lines [][]byte) [][]byte {
	reordered := make([][]byte, 0, len(lines))
	for _, first := range []int{1, 0} {
		for i := first; i < len(lines); i += 2 {
			reordered = append(reordered, lines[i])
		}
	}
	if last := len(lines) - 1; last%2 == 0 { // or the last line would stay last
		reordered[last-1], reordered[last] = reordered[last], reordered[last-1]
	}
	return reordered
}
