package engine

import (
	"context"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/control"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// serveControl opens the control socket. The agent runs without it if it must, as on a full disk.
func (r *running) serveControl() {
	if r.options.NoSocket {
		return
	}
	var server control.Server
	control.Handle(&server, control.CallStatus, func(context.Context, struct{}) (status.Agent, error) {
		return r.status(), nil
	})
	control.Handle(&server, control.CallReload, func(ctx context.Context, _ struct{}) (Reloaded, error) {
		return r.reload(ctx)
	})
	control.Handle(&server, control.CallRelease, r.releaseFilter)
	control.Handle(&server, control.CallDescribe, r.describe)
	control.HandleStream(&server, control.CallTap, r.tap)
	control.HandleWithProgress(&server, control.CallReplay, r.replayWithProgress)
	control.Handle(&server, control.CallPurge, func(ctx context.Context, which DeadLetterQuery) (int, error) {
		return Purge(ctx, r.dead, which)
	})
	control.Handle(&server, control.CallStranded, func(context.Context, struct{}) ([]Stranded, error) {
		return r.listStranded(), nil
	})
	control.Handle(&server, control.CallStates, r.states)
	control.Handle(&server, control.CallAdopt, r.adopt)
	control.Handle(&server, control.CallDiscard, r.discard)
	stop, err := server.Start(r.DataDir())
	if err != nil {
		r.options.Log.Error("the control socket cannot be opened; commands such as `sluice top` cannot reach the agent", "error", err)
	}
	r.closeControl = stop
}

// verifyControl opens the socket again if another program has removed it.
func (r *running) verifyControl() {
	if r.closeControl != nil && !control.Listening(r.DataDir()) {
		r.closeControl()
		r.serveControl()
	}
}

func (r *running) replayWithProgress(ctx context.Context, request Replay, send func(Replayed) error) (Replayed, error) {
	request.Progress = func(done Replayed) { _ = send(done) } // if the caller has gone, ctx ends
	return r.replay(ctx, request)
}

// releaseFilter lets a filter try again after it has held its source back.
func (r *running) releaseFilter(_ context.Context, name string) (reply struct{}, err error) {
	var others []string
	found := false
	for _, f := range r.topology().sources {
		for _, step := range f.Filters() {
			release := config.TraitsOf[pipeline.InterceptorTraits](step.Interceptor).Release
			if release != nil && step.Name == name {
				found = true
				release()
			} else if release != nil {
				others = append(others, step.Name)
			}
		}
	}
	if !found {
		err = fmt.Errorf("the agent has no filter %q; %s", name, config.Suggest(name, others))
	}
	return reply, err
}
