package java

import (
	"context"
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
		return s.settings.open(ctx, env, pipeline.KindSink, nil)
	})
}

// Write offers the events to the plugin, which may take them in several transactions.
func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	err := s.use(ctx, func(in *instance) error {
		// The JVM's end must come before the agent's deadline, to be the reported cause.
		timeout := openTimeout
		if deadline, ok := ctx.Deadline(); ok {
			timeout = time.Until(deadline) * 9 / 10
		}
		s.request = s.request[:0]
		s.request.events(b, 0, b.Len())
		s.request.integer(int(min(timeout/2, time.Hour).Milliseconds()))
		r, err := in.call(ctx, timeout, opWork, s.request)
		if err != nil {
			return err
		}
		cause := thrown(r.text())
		if stuck := r.flag(); stuck {
			in.jvm.kill(hangError{in, timeout / 2})
			<-in.jvm.ended
			return in.jvm.cause
		}
		for i := range b.Len() {
			if committed := r.flag(); !committed {
				outcomes.Retry(i, cause)
			}
		}
		return r.err
	})
	if err != nil {
		return err
	}
	return outcomes.Err()
}
