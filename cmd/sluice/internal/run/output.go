package run

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

const outputCheckEvery = 500 * time.Millisecond

var errOutputClosed = errors.New("stopped because nothing reads the output")

// stopWhenOutputCloses stops the agent once a sink finds stdout or stderr closed. Unlike a server, these never come
// back, and in `sluice run | head` the shell is waiting for the agent to end.
func stopWhenOutputCloses(ctx context.Context, status func() agent.Status, stop context.CancelCauseFunc) {
	ticks := time.Tick(outputCheckEvery)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		for _, c := range status().Components {
			prints := c.Kind == pipeline.KindSink && (c.Type == "console" || c.Type == "logger")
			if prints && (errors.Is(c.Health, syscall.EPIPE) || errors.Is(c.Health, syscall.EBADF)) {
				stop(fmt.Errorf("%w of sink %q: %w", errOutputClosed, c.Name, c.Health))
				return
			}
		}
	}
}
