package agent

import (
	"context"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/control"
)

// serveControl opens the control socket. The agent runs without it if it must, as on a full disk.
func (r *running) serveControl() (stop func()) {
	var server control.Server
	control.Handle(&server, "replay", r.replay)
	control.Handle(&server, "purge", func(_ context.Context, which DeadLetterQuery) (int, error) {
		r.repairs.Lock()
		defer r.repairs.Unlock()
		return purge(r.dead, which)
	})
	control.Handle(&server, "release", r.releaseFilter)
	control.Handle(&server, "status", func(context.Context, struct{}) (Status, error) { return r.status(), nil })
	control.Handle(&server, "reload", func(ctx context.Context, _ struct{}) (Reloaded, error) { return r.reload(ctx) })
	control.Handle(&server, "describe", r.describe)
	control.HandleStream(&server, "tap", r.tap)
	stop, err := server.Start(r.DataDir())
	if err != nil {
		r.options.Log.Error("the control socket cannot be opened; commands such as `sluice top` cannot reach the agent", "error", err)
		return func() {}
	}
	return stop
}

func (r *running) releaseFilter(_ context.Context, name string) (reply struct{}, err error) {
	var others []string
	found := false
	for _, f := range r.now().sources {
		for _, step := range f.Steps() {
			if releaser, ok := step.Interceptor.(pipeline.Releaser); ok && step.Name == name {
				found = true
				releaser.Release()
			} else if ok {
				others = append(others, step.Name)
			}
		}
	}
	if !found {
		err = fmt.Errorf("the agent has no filter %q; %s", name, config.Suggest(name, others))
	}
	return reply, err
}
