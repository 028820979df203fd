package admin

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/pipeline/internal/control"
	"github.com/sluice-stream/sluice/pipeline/internal/engine"
)

// Stranded is stored data that no component of the config owns: the events of a channel that was renamed or
// removed, or the unfinished files of a sink that was.
type Stranded = engine.Stranded

// Stranded returns the stored data that no component owns. A running agent answers for the config that it runs.
func (a *Agent) Stranded(ctx context.Context) (all []Stranded, running bool, err error) {
	all, err = control.Call[[]Stranded](ctx, a.DataDir(), control.CallStranded, struct{}{})
	if !errors.Is(err, control.ErrNotRunning) {
		return all, true, err
	}
	all, err = a.engine.Stranded()
	return all, false, err
}

// Adopt gives the events that are stranded under a name to a channel, whose sinks then deliver them before its own.
// It returns what was stranded.
func (a *Agent) Adopt(ctx context.Context, name, channel string) ([]Stranded, error) {
	request := engine.Adoption{Name: name, Channel: channel}
	adopted, err := control.Call[[]Stranded](ctx, a.DataDir(), control.CallAdopt, request)
	if errors.Is(err, control.ErrNotRunning) {
		return a.engine.Adopt(request)
	}
	return adopted, err
}

// Discard deletes the events that are stranded under a name. For a sink, it deletes the record of the unfinished
// files, and leaves the files alone. It returns what was stranded.
func (a *Agent) Discard(ctx context.Context, name string) ([]Stranded, error) {
	discarded, err := control.Call[[]Stranded](ctx, a.DataDir(), control.CallDiscard, name)
	if errors.Is(err, control.ErrNotRunning) {
		return a.engine.Discard(name)
	}
	return discarded, err
}
