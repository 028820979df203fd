package agent

import (
	"context"
	"errors"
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
	control.Handle(&server, "release", r.release)
	stop, err := server.Start(r.DataDir())
	if err != nil {
		r.options.Log.Error("the control socket cannot be opened; `sluice dlq` will need the agent stopped", "error", err)
		return func() {}
	}
	return stop
}

// Release lets a filter of the running agent try again after it has held its source back. That agent may be in
// another process.
func (a *Agent) Release(ctx context.Context, filter string) error {
	_, err := control.Call[struct{}](ctx, a.DataDir(), "release", filter)
	return err
}

func (r *running) release(_ context.Context, name string) (reply struct{}, err error) {
	var others []string
	found := false
	for _, f := range r.flows {
		for _, step := range f.Steps {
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

// OpenInterceptor makes an interceptor or selector outside any config, from the keys that its table would hold.
// Strings in keys are taken as they are. The caller closes it, if it is an [io.Closer].
func OpenInterceptor(ctx context.Context, d pipeline.Definition, keys map[string]any, env pipeline.Env) (pipeline.Interceptor, error) {
	value, err := config.Standalone(d, keys, env)
	if err != nil {
		return nil, &ConfigError{err}
	}
	interceptor, ok := value.(pipeline.Interceptor)
	if !ok {
		return nil, errors.New("a " + string(d.Kind) + " is not an interceptor")
	}
	if opener, ok := value.(pipeline.Opener); ok {
		err = opener.Open(ctx, env)
	}
	return interceptor, err
}
