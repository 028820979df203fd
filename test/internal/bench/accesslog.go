package bench

import (
	"context"
	"errors"
	"os"

	"github.com/sluice-stream/sluice/test/internal/bench/meter"
	"github.com/sluice-stream/sluice/test/internal/bench/report"
	"github.com/sluice-stream/sluice/test/servers"
)

var (
	throughMemory = route{Filter: rustFilter}
	throughDisk   = route{Filter: rustFilter, Channel: "file"}
)

func (l *lab) memoryChannel(ctx context.Context) ([]contender, error) {
	flume, err := l.flume(ctx, nil)
	if err != nil {
		return nil, err
	}
	shippers, err := l.shippers(ctx)
	if err != nil {
		return nil, err
	}
	ceiling, err := l.ceiling(ctx, "Bare loop", "out/events.log")
	all := []contender{
		l.tailToFile("Sluice", l.sluice(), throughMemory, l.Events),
		ceiling,
		l.tailToFile(flume.name, flume, throughMemory, 2*l.Events),
	}
	for _, a := range shippers {
		all = append(all, l.tailToFile(a.name, a, throughMemory, l.Events/5))
	}
	return all, err
}

func (l *lab) fileChannel(ctx context.Context) ([]contender, error) {
	flume, err := l.flume(ctx, nil)
	if err != nil {
		return nil, err
	}
	ceiling, err := l.ceiling(ctx, "Bare loop, with an fsynced log", "channel.log", "out/events.log")
	return []contender{
		l.tailToFile("Sluice", l.sluice(), throughDisk, l.Events),
		l.tailToFile("Sluice, memory channel", l.sluice(), throughMemory, l.Events),
		ceiling,
		l.tailToFile(flume.name, flume, throughDisk, l.Events/5),
	}, err
}

// java gives both agents the same class. Sluice's figures include its JVM, and the start of that.
func (l *lab) java(ctx context.Context) ([]contender, error) {
	flume, err := l.flume(ctx, nil)
	if err != nil {
		return nil, err
	}
	bridged := throughDisk
	if bridged.FlumeJars, err = servers.FlumeClassPath(ctx, nil); err != nil {
		return nil, err
	}
	_, err = l.runOnce(ctx, l.tailToFile("Sluice", l.sluice(), bridged, 1)) // it compiles the bridge
	return []contender{
		l.tailToFile("Sluice and its JVM", l.sluice(), bridged, l.Events),
		l.tailToFile(flume.name, flume, throughDisk, l.Events/5),
	}, err
}

// ceiling returns the bare loop, with its compiled code cached as Sluice's is.
func (l *lab) ceiling(ctx context.Context, name string, outputs ...string) (contender, error) {
	args := append([]string{l.path("ceiling"), l.path(rustFilter + ".wasm"), l.path("ceiling-cache"), "in/access.log"}, outputs...)
	loop := func(events int) contender {
		return contender{name, func(ctx context.Context, dir string) (report.Figures, error) {
			if err := errors.Join(l.writeLog(dir, events), os.Mkdir(string(filesOf(dir)), 0o700)); err != nil {
				return nil, err
			}
			p, err := meter.Start(dir, args...)
			if err != nil {
				return nil, err
			}
			return measure(ctx, meter.Group{p}, 0, filesOf(dir), l.parsed.Digest(events))
		}}
	}
	_, err := l.runOnce(ctx, loop(1))
	return loop(l.Events), err
}
