package bench

import (
	"context"
	"path/filepath"

	"github.com/sluice-stream/sluice/test/internal/bench/report"
)

func (l *lab) avro(ctx context.Context) ([]contender, error) {
	flume, err := l.flume(ctx, nil)
	return []contender{l.hop(l.sluice(), l.Events/2), l.hop(flume, l.Events/2)}, err
}

// hop has one agent tail the log and send it to another of its kind, which writes the files.
func (l *lab) hop(a agent, events int) contender {
	return contender{a.name, func(ctx context.Context, dir string) (report.Figures, error) {
		if err := l.writeLog(dir, events); err != nil {
			return nil, err
		}
		between, err := freeAddress()
		if err != nil {
			return nil, err
		}
		collectorDir := filepath.Join(dir, "collector")
		collector, err := l.start(ctx, collectorDir, a, route{Source: "avro", From: between})
		if err != nil {
			return nil, err
		}
		defer collector.Close()
		return l.trial(ctx, dir, a, route{Sink: "avro", To: between}, events, filesOf(collectorDir), collector)
	}}
}
