package flow

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline"
)

// Entrance is a place where dead letters come back into a flow. It holds until the flow is rewired.
type Entrance struct {
	flow    *Flow
	step    *Step
	channel string // if set, the events skip the steps and go only there
}

// Entrance returns the way to the stage with this label: the source itself, a step or a channel.
func (f *Flow) Entrance(label string) (Entrance, bool) {
	for _, c := range f.wiring.Load().channels {
		if c.Label() == label {
			return Entrance{flow: f, channel: c.Name}, true
		}
	}
	step := find(f.Steps(), label)
	return Entrance{flow: f, step: step}, step != nil || label == f.Label()
}

// Replay takes over b and sends it in. It returns once the events are safe, and how many failed again.
func (in Entrance) Replay(ctx context.Context, b *pipeline.Batch) (failed int, err error) {
	f := in.flow
	if b.SetChannels(f.Source().Channels); in.channel != "" {
		for e := range b.All() {
			e.Route(in.channel)
		}
	}
	j := &job{batch: b, entry: in.step, past: in.channel != "", replay: true, committed: make(chan error, 1), safe: make(chan struct{})}
	if err = f.enqueue(ctx, j); err == nil {
		err = f.await(ctx, j)
	}
	if err != nil {
		return 0, err
	}
	return j.failed, nil
}
