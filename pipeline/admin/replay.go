package admin

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/pipeline/internal/control"
	"github.com/sluice-stream/sluice/pipeline/internal/engine"
)

// Replay asks for dead letters to be sent in again.
type Replay = engine.Replay

// Replayed says what became of the chosen dead letters.
type Replayed = engine.Replayed

// Replay sends the chosen dead letters in at the stage where they failed, and deletes each once its event is safe.
// A running agent does that itself. Otherwise the agent runs in this process, without its sources.
func (a *Agent) Replay(ctx context.Context, request Replay) (Replayed, error) {
	var latest Replayed
	result, err := control.Stream(ctx, a.DataDir(), control.CallReplay, request, func(done Replayed) error {
		latest = done
		if request.Progress != nil {
			request.Progress(done)
		}
		return nil
	})
	if err != nil && ctx.Err() != nil {
		return latest, ctx.Err()
	}
	if !errors.Is(err, control.ErrNotRunning) {
		return result, err
	}
	runnable, err := engine.Load(a.file, a.options)
	if err != nil {
		return Replayed{}, err
	}
	return runnable.Replay(ctx, request)
}
