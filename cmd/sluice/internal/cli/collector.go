package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	leastGarbage = 8 << 20
	// leastInterval keeps collections cheap, and rare enough for pooled batches to outlive them.
	leastInterval = 250 * time.Millisecond
)

// heap is what a collection found.
type heap struct {
	at                   time.Time
	live, scanned, freed uint64 // bytes; freed counts from the start
}

// paceCollector sets GOGC anew after each collection, unless the user has set it.
//
// Go lets garbage grow as large as the live heap, since it takes a collection to cost as much. But most of an agent's
// heap is events, as flat bytes, which cost nothing to collect. So an agent that makes little garbage is allowed less.
func paceCollector(before heap) {
	if os.Getenv("GOGC") != "" {
		return
	}
	read := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}, {Name: "/gc/heap/frees:bytes"}}
	metrics.Read(read)
	now := heap{time.Now(), read[0].Value.Uint64(), read[1].Value.Uint64(), read[2].Value.Uint64()}
	debug.SetGCPercent(garbagePercent(before, now))
	runtime.AddCleanup(new(*byte), paceCollector, now)
}

func garbagePercent(before, now heap) int {
	made := float64(now.freed-before.freed) * float64(leastInterval) / float64(now.at.Sub(before.at)+1)
	allowed := max(leastGarbage, 4*float64(now.scanned), made)
	return int(min(max(100*allowed/float64(now.live+1), 10), 100))
}
