package bench

import (
	"context"
	"path/filepath"

	"github.com/sluice-stream/sluice/test/internal/bench/corpus"
	"github.com/sluice-stream/sluice/test/internal/bench/meter"
	"github.com/sluice-stream/sluice/test/internal/bench/report"
)

// An output is where a run's events arrive.
type output interface {
	digest(ctx context.Context) (corpus.Digest, error)
}

// A watchable output tells cheaply what share of the events has arrived. An agent that does not exit needs one.
type watchable interface {
	output
	progress(want corpus.Digest) (float64, error)
}

// tailToFile is the contender in which one agent takes a log to files.
func (l *lab) tailToFile(name string, a agent, r route, events int) contender {
	return contender{name, func(ctx context.Context, dir string) (report.Figures, error) {
		if err := l.writeLog(dir, events); err != nil {
			return nil, err
		}
		return l.trial(ctx, dir, a, r, events, filesOf(dir))
	}}
}

func (l *lab) writeLog(dir string, events int) error {
	return l.input(filepath.Join(dir, "in", "access.log"), l.raw, events)
}

// want returns what must arrive at the end of a route.
func (l *lab) want(r route, events int) corpus.Digest {
	if r.Filter == "" {
		return l.copied.Digest(events)
	}
	return l.parsed.Digest(events)
}

// trial measures an agent on input that is ready before it starts, together with any agents that it sends to.
func (l *lab) trial(ctx context.Context, dir string, a agent, r route, events int, out output, downstream ...*meter.Process) (report.Figures, error) {
	var args []string
	if a.drain != "" {
		args = []string{a.drain}
	}
	p, err := l.start(ctx, dir, a, r, args...)
	if err != nil {
		return nil, err
	}
	return measure(ctx, append(downstream, p), a.warmUp, out, l.want(r, events))
}

// measure waits for a group to do its work, ends it and checks its output. With no warmUp, its last process must exit
// by itself.
func measure(ctx context.Context, g meter.Group, warmUp float64, out output, want corpus.Digest) (report.Figures, error) {
	var usage meter.Usage
	var err error
	if warmUp == 0 {
		usage, err = g.Whole(ctx)
	} else {
		usage, err = g.Steady(ctx, warmUp, func() (float64, error) { return out.(watchable).progress(want) })
	}
	g.Close()
	if err != nil {
		return nil, err
	}
	events := usage.Share * float64(want.Lines)
	return report.Figures{
		measured: events,
		rate:     events / usage.Wall.Seconds(),
		cpu:      usage.CPU.Seconds() / events * 1e6,
		peak:     float64(usage.Peak) / (1 << 20),
	}, check(ctx, out, want)
}

func check(ctx context.Context, out output, want corpus.Digest) error {
	got, err := out.digest(ctx)
	if err != nil {
		return err
	}
	return got.Check(want)
}
