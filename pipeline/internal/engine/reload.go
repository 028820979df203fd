package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/internal/control"
)

// Reloaded says what a reload did. Each entry is a kind and a name, such as "sink archive".
type Reloaded struct {
	// Changed were added, restarted, resized or rewired.
	Changed []string
	Removed []string
}

// Reload reads the config again, and restarts only what has changed. After an error nothing has changed, and
// the status says why until a reload succeeds.
func (a *Agent) Reload(ctx context.Context) (Reloaded, error) {
	r := a.latestRun.Load()
	if r == nil {
		return Reloaded{}, control.ErrNotRunning
	}
	return r.reload(ctx)
}

func (r *running) reload(ctx context.Context) (done Reloaded, err error) {
	r.changeMu.Lock()
	defer r.changeMu.Unlock()
	if r.reloadsEnded {
		return done, errors.New("an agent that is draining or stopping does not reload")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.stopRequested, cancel)()

	t, err := r.prepareReload(ctx)
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.rejected = err
	}()
	if err != nil {
		r.metrics.Counter("rejected_reloads").Add(1)
		r.options.Log.Error("the reload was rejected; the agent goes on as it was", "error", err)
		return done, err
	}
	done = Reloaded{Changed: t.changes, Removed: r.apply(t)}
	r.metrics.Counter("reloads").Add(1)
	r.options.Log.Info("reloaded", "changed", strings.Join(done.Changed, ", "), "removed", strings.Join(done.Removed, ", "))
	return done, nil
}

func (r *running) prepareReload(ctx context.Context) (*transition, error) {
	for {
		to, err := r.readConfig()
		if err != nil {
			return nil, err
		}
		if to.Agent.DataDir != r.config().Agent.DataDir {
			return nil, fmt.Errorf("%s: a new data_dir needs a restart", to.File)
		}
		t, err := r.prepare(ctx, to)
		if err != nil || !r.seen.Load().changed() {
			return t, err
		}
		// A step may have opened a later version of a file than the one that its fingerprint stands for.
		if err := errors.Join(t.discard(), ctx.Err()); err != nil {
			return nil, err
		}
	}
}
