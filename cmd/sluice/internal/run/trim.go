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
	restAfter = 2 * time.Second
	worthTrim = 4 << 20 // bytes
)

// trimWhenIdle gives back, once no event moves, the memory that a burst or a compilation took. Left alone, an idle
// Go program keeps that for many minutes.
func trimWhenIdle(ctx context.Context, snapshot func() agent.Status) {
	var before status.Account
	var trimmed uint64
	for ticks := time.Tick(restAfter); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		now := snapshot().Total
		if now == before && heapHeld() > trimmed+worthTrim {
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
