package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	minGarbage = 8 << 20
	// minInterval keeps collections cheap, and rare enough for pooled batches to outlive them.
	minInterval = 250 * time.Millisecond
)

// pace is how fast the program makes garbage. It is measured over a second or more, so that a burst does not count.
type pace struct {
	since     time.Time
	freed     uint64 // bytes, up to then
	perSecond float64
}

// paceCollector sets GOGC anew after each collection, unless the user has set it.
//
// Go lets garbage grow as large as the live heap, since it takes a collection to cost as much. But most of an agent's
// heap is events, as flat bytes, which cost nothing to collect. So an agent that makes little garbage is allowed less.
func paceCollector(p pace) {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}, {Name: "/gc/heap/frees:bytes"}}
	metrics.Read(heap)
	freed := heap[2].Value.Uint64()
	passed := time.Since(p.since)
	if passed >= time.Second {
		p = pace{time.Now(), freed, float64(freed-p.freed) / passed.Seconds()}
	}
	debug.SetGCPercent(garbagePercent(heap[0].Value.Uint64(), heap[1].Value.Uint64(), p.perSecond))
	runtime.AddCleanup(new(*byte), paceCollector, p)
}

func garbagePercent(live, scanned uint64, perSecond float64) int {
	allowed := max(minGarbage, 4*float64(scanned), perSecond*minInterval.Seconds())
	return int(min(max(100*allowed/float64(live+1), 10), 100))
}
