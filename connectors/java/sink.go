package java

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

type sink struct {
	settings
	supervisor
}

// Caveats is what `sluice check` says of each path to this sink.
func (s *sink) Caveats() []string {
	return []string{unsandboxed, "a Java sink's events count as delivered when it commits: what it still holds in memory is lost when its JVM ends"}
}

func (s *sink) Open(ctx context.Context, env pipeline.Env) error {
	return s.start(ctx, env, func(ctx context.Context) (*instance, error) {
		// The sink's timeout is meant for a write. If it cut a start short, a short one would never let the JVM start.
		return s.settings.open(context.WithoutCancel(ctx), env, pipeline.KindSink, nil)
	})
}

// Write offers the events to the plugin, which may take them in several transactions.
func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	err := s.use(ctx, func(in *instance) error {
		timeout, ok := timeLeft(ctx, in)
		if !ok {
			for i := range b.Len() {
				outcomes.Retry(i, errSlowStart)
			}
			return nil
		}
		return s.offer(ctx, in, timeout, b, &outcomes)
	})
	if err != nil {
		return err
	}
	return outcomes.Err()
}

var errSlowStart = errors.New("the plugin took most of the sink's timeout to start")

// timeLeft returns how long the plugin may take. That ends before the agent's deadline, so that the error can say what
// became of the JVM. It reports false if the plugin's start has left too little to tell a write from a hang.
func timeLeft(ctx context.Context, in *instance) (_ time.Duration, enough bool) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return openTimeout, true
	}
	left := time.Until(deadline)
	spentOnStart := in.startTime - time.Since(in.opened) // at most, and negative once the start is long past
	return left * 9 / 10, left > max(spentOnStart, 0)
}

func (s *sink) offer(ctx context.Context, in *instance, timeout time.Duration, b *pipeline.Batch, outcomes *pipeline.Outcomes) error {
	patience := min(timeout/2, time.Hour)
	s.request = s.request[:0]
	s.request.events(b, 0, b.Len())
	s.request.integer(int(patience.Milliseconds()))
	r, err := in.call(ctx, timeout, opWork, s.request)
	if err != nil {
		return err
	}
	cause := thrown(r.text())
	if stuck := r.flag(); stuck {
		in.jvm.kill(hangError{in, patience})
		<-in.jvm.ended
		return in.jvm.cause
	}
	for i := range b.Len() {
		if committed := r.flag(); !committed {
			outcomes.Retry(i, cause)
		}
	}
	return r.err
}
