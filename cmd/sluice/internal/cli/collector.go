package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastGarbage keeps collections rare enough for pooled batches to outlive them.
const leastGarbage = 8 << 20

// paceCollector sets GOGC anew after each collection, unless the user has set it.
//
// Go lets garbage grow as large as the live heap, since it takes a collection to cost as much. But most of an agent's
// heap is events, as flat bytes, which cost nothing to collect. So this allows garbage by the part that holds pointers.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(heap)
	debug.SetGCPercent(garbagePercent(heap[0].Value.Uint64(), heap[1].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func garbagePercent(live, scanned uint64) int {
	return int(min(max(100*max(leastGarbage, 4*scanned)/max(live, 1), 10), 100))
}
