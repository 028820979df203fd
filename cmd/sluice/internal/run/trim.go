package run

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
)

const (
	idleAfter    = 2 * time.Second
	minTrimBytes = 4 << 20
)

// trimWhenIdle gives back, once no event moves, the memory that a burst or a compilation took. Left alone, an idle
// Go program keeps that for many minutes.
func trimWhenIdle(ctx context.Context, snapshot func() agent.Status) {
	var before status.Account
	var trimmed uint64
	ticks := time.Tick(idleAfter)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		now := snapshot().Total
		if now == before && heapHeld() > trimmed+minTrimBytes {
			runtime.GC() // pooled batches last for two collections
			debug.FreeOSMemory()
			trimmed = heapHeld()
		}
		before = now
	}
}

func heapHeld() (bytes uint64) {
	parts := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	metrics.Read(parts)
	return parts[0].Value.Uint64() + parts[1].Value.Uint64()
}
