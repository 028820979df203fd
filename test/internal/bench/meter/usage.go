package meter

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	interval = 10 * time.Millisecond
	// waitLimit bounds each wait.
	waitLimit = 5 * time.Minute
	// steadyEnd leaves out an agent's wait for its last batch to fill.
	steadyEnd = 0.95
)

// Usage is what some processes took, together, for a share of their work.
type Usage struct {
	// Share is from 0 to 1.
	Share     float64
	Wall, CPU time.Duration
	// Peak is the sum of their peak memory, in bytes.
	Peak int64
}

// A Group is processes that do one piece of work together.
type Group []*Process

// Close kills them all.
func (g Group) Close() {
	for _, p := range g {
		p.Close()
	}
}

// Whole measures all of the work. It waits for the last process to exit, and then stops the others.
// The clock runs from the start of that process until all are gone.
func (g Group) Whole(ctx context.Context) (Usage, error) {
	last := g[len(g)-1]
	err := last.wait(ctx)
	for _, p := range slices.Backward(g[:len(g)-1]) {
		err = errors.Join(err, p.Stop(ctx))
	}
	if err != nil {
		return Usage{}, err
	}
	usage := g.usage(1)
	usage.Wall = g[0].ended.Sub(last.started)
	return usage, nil
}

// Steady waits until progress reaches 1, and measures only the middle of the work: after the share warmUp, and
// before the last twentieth.
func (g Group) Steady(ctx context.Context, warmUp float64, progress func() (float64, error)) (Usage, error) {
	steps := []Usage{{}}
	err := g.Until(ctx, func() (bool, error) {
		share, err := progress()
		if share > steps[len(steps)-1].Share {
			steps = append(steps, g.usage(share))
		}
		return share >= 1, err
	})
	if err != nil {
		return Usage{}, err
	}
	return middle(steps, warmUp), nil
}

// middle returns the usage during the middle of the work. steps holds the usage so far at each step of progress, from
// none to all. If there are only a few large steps, the result covers more than the middle.
func middle(steps []Usage, warmUp float64) Usage {
	from := steps[slices.IndexFunc(steps, func(u Usage) bool { return u.Share > warmUp })-1]
	to := steps[slices.IndexFunc(steps, func(u Usage) bool { return u.Share >= steadyEnd })]
	return Usage{to.Share - from.Share, to.Wall - from.Wall, to.CPU - from.CPU, steps[len(steps)-1].Peak}
}

// Until waits for a condition. It fails if a process ends first.
func (g Group) Until(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	for {
		for _, p := range g {
			if !p.running() {
				return p.explain(errors.Join(errors.New("it ended early"), p.err))
			}
		}
		asked := time.Now()
		if done, err := done(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return g[len(g)-1].explain(ctx.Err())
		case <-time.After(max(interval, 10*time.Since(asked))): // asking a server must not take much of the machine
		}
	}
}

func (g Group) usage(share float64) Usage {
	u := Usage{Share: share, Wall: time.Since(g[len(g)-1].started)}
	for _, p := range g {
		u.CPU += p.CPU()
		u.Peak += p.Peak()
	}
	return u
}
