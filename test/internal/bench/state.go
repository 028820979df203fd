package bench

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/bench/corpus"
	"github.com/sluice-stream/sluice/test/internal/bench/meter"
	"github.com/sluice-stream/sluice/test/internal/bench/report"
)

const dedupeByID = `
	interceptors = ["once"]
	[interceptors.once]
	type = "dedupe"
	key = "body.id"
	within = "1h"`

// state sets dedupe beside the same path without it. At the default size, a million keys are live at the end, and
// each tenth event is a duplicate.
func (l *lab) state(context.Context) ([]contender, error) {
	keys := l.Events / 4
	events := keys + keys/9
	input := corpus.New(events, func(n int) string {
		if n%10 == 9 {
			return withID(n / 10 * 4) // an id from long ago
		}
		return withID(n - n/10)
	})
	var unique corpus.Digest
	for n := range events {
		if n%10 != 9 {
			unique.Add(input.Line(n))
		}
	}

	row := func(name string, r route, want corpus.Digest) contender {
		return contender{name, func(ctx context.Context, dir string) (report.Figures, error) {
			if err := l.input(filepath.Join(dir, "in", "access.log"), input, events); err != nil {
				return nil, err
			}
			sluice := l.sluice()
			p, err := l.start(ctx, dir, sluice, r, sluice.drain)
			if err != nil {
				return nil, err
			}
			return measure(ctx, meter.Group{p}, 0, filesOf(dir), want)
		}}
	}
	return []contender{
		l.tailToFile("The Rust filter", l.sluice(), throughMemory, l.Events),
		row("No interceptor, memory channel", route{}, input.Digest(events)),
		row("dedupe, memory channel", route{BuiltIn: dedupeByID}, unique),
		row("No interceptor, file channel", route{Channel: "file"}, input.Digest(events)),
		row("dedupe, file channel", route{Channel: "file", BuiltIn: dedupeByID}, unique),
	}, nil
}

// withID returns about 400 bytes of JSON, with an id of 36 characters.
func withID(n int) string {
	return fmt.Sprintf(`{"id":"%08x-0000-4000-8000-%012x",%s}`, uint32(n)*2654435761, n, requestFields(accesslog.Nth(n)))
}
