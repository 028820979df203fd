package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-stream/sluice/test/internal/bench/meter"
	"github.com/sluice-stream/sluice/test/internal/bench/report"
)

func (l *lab) memory(context.Context) ([]contender, error) {
	events := l.Events / 4
	return []contender{
		l.tailToFile("Full load", l.sluice(), throughMemory, events),
		l.tailToFile("Ten times the input", l.sluice(), throughMemory, 10*events),
		l.tailToFile("Full load, file channel", l.sluice(), throughDisk, events),
		l.stalled("A stalled sink behind a file channel", events),
	}, nil
}

// stalled has a sink that hangs until the whole log is read, and must then deliver it all.
func (l *lab) stalled(name string, events int) contender {
	return contender{name, func(ctx context.Context, dir string) (report.Figures, error) {
		if err := l.writeLog(dir, events); err != nil {
			return nil, err
		}
		out := startReceiver(nil)
		defer out.Close()
		a := l.sluice()
		r := route{Filter: rustFilter, Channel: "file", Sink: "http", To: address(out.URL)}
		p, err := l.start(ctx, dir, a, r, a.drain)
		if err != nil {
			return nil, err
		}
		g := meter.Group{p}
		size := int64(l.raw.Digest(events).Bytes)
		defer g.Close()
		if err := g.Until(ctx, func() (bool, error) { return p.BytesRead() >= size, nil }); err != nil {
			return nil, err
		}
		close(out.open)
		return measure(ctx, g, 0, out, l.want(r, events))
	}}
}

func (l *lab) idle(context.Context) ([]contender, error) {
	return []contender{
		l.quiet("One quiet file", 1, 1000, time.Second),
		l.quiet("1,000 quiet files", 1000, 1000, 11*time.Second), // taildir calls a file quiet after 10 s
		l.quiet("One quiet file, after full load", 1, l.Events/4, 5*time.Second),
	}, nil
}

// quiet has Sluice deliver some files and settle, and then watches it do nothing.
func (l *lab) quiet(name string, logs, events int, settle time.Duration) contender {
	const watch = 6 * time.Second
	return contender{name, func(ctx context.Context, dir string) (report.Figures, error) {
		if err := l.writeLogs(dir, logs, events); err != nil {
			return nil, err
		}
		p, err := l.start(ctx, dir, l.sluice(), throughMemory)
		if err != nil {
			return nil, err
		}
		defer p.Close()
		g := meter.Group{p}
		out := filesOf(dir)
		want := l.want(throughMemory, events)
		if _, err := g.Steady(ctx, 0, func() (float64, error) { return out.progress(want) }); err != nil {
			return nil, err
		}
		if err := l.pause(ctx, g, settle); err != nil {
			return nil, err
		}
		start := time.Now()
		used := p.CPU()
		if err := l.pause(ctx, g, watch); err != nil {
			return nil, err
		}
		figures := report.Figures{
			idleCPU:  100 * (p.CPU() - used).Seconds() / time.Since(start).Seconds(),
			resident: float64(p.Resident()) / (1 << 20),
		}
		if err := p.Stop(ctx); err != nil {
			return nil, err
		}
		return figures, check(ctx, out, want)
	}}
}

// writeLogs puts one event in each log but the first, which has the rest.
func (l *lab) writeLogs(dir string, logs, events int) error {
	first := events - logs + 1
	err := l.writeLog(dir, first)
	for n := first; n < events; n++ {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "in", fmt.Sprint(n, ".log")), fmt.Appendf(nil, "%s\n", l.raw.Line(n)), 0o600))
	}
	return err
}

// pause lets a group run for a time, which is shorter when the benchmark is smaller than usual.
func (l *lab) pause(ctx context.Context, g meter.Group, usual time.Duration) error {
	end := time.Now().Add(usual / DefaultEvents * time.Duration(min(l.Events, DefaultEvents)))
	return g.Until(ctx, func() (bool, error) { return time.Now().After(end), nil })
}
