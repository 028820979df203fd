package flow

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// Entrance is a place where dead letters come back into a flow.
type Entrance struct {
	flow    *Flow
	step    int
	channel string // if set, the events skip the steps and go only there
}

// Entrance returns the way to the stage with this label: the source itself, a step or a channel.
func (f *Flow) Entrance(label string) (Entrance, bool) {
	if i := slices.IndexFunc(f.channels, func(c *stage.Channel) bool { return c.Label() == label }); i >= 0 {
		return Entrance{f, len(f.Steps), f.channels[i].Name}, true
	}
	step := slices.IndexFunc(f.Steps, func(s *Step) bool { return s.Label() == label })
	return Entrance{flow: f, step: max(step, 0)}, step >= 0 || label == f.Label()
}

// Replay takes over b and sends it in. It returns once the events are safe, and how many failed again.
func (in Entrance) Replay(ctx context.Context, b *pipeline.Batch) (failed int, err error) {
	f := in.flow
	if b.SetChannels(f.source.Channels); in.channel != "" {
		for e := range b.All() {
			e.Route(in.channel)
		}
	}
	j := &job{batch: b, first: in.step, replay: true, committed: make(chan error, 1), safe: make(chan struct{})}
	if err = f.enqueue(ctx, j); err == nil {
		err = f.await(ctx, j)
	}
	if err != nil {
		return 0, err
	}
	return j.failed, nil
}
