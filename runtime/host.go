package runtime

import (
	"maps"
	"math"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	maxCounters     = 256
	maxCounterBytes = 100
	counterPrefix   = "filter_" // keeps a guest's counters apart from the agent's
)

var notSnakeCase = regexp.MustCompile(`[^a-z0-9_]`)

// host settles the events that a filter fails, and keeps its counters.
type host struct {
	onError string
	metrics *pipeline.Metrics

	failures, countsDropped *atomic.Int64

	// counters is replaced under mu and never edited, since every worker may read it for every event.
	counters atomic.Pointer[map[string]*atomic.Int64]
	mu       sync.Mutex
}

func newHost(onError string, env pipeline.Env) *host {
	h := &host{
		onError:       onError,
		metrics:       env.Metrics,
		failures:      env.Metrics.Counter("wasm_failed_events"),
		countsDropped: env.Metrics.Counter("wasm_counts_dropped"),
	}
	h.counters.Store(&map[string]*atomic.Int64{})
	return h
}

// Fail undoes the filter's work on e, and does what on_error says.
func (h *host) Fail(e pipeline.Event, reason string) {
	h.failures.Add(1)
	e.Restore()
	switch h.onError {
	case "pass":
	case "drop":
		e.Drop()
	default:
		e.Fail(reason)
	}
}

// Count adds to one of the filter's counters.
func (h *host) Count(name []byte, n uint64) {
	counter := (*h.counters.Load())[string(name)]
	if counter == nil && len(name) <= maxCounterBytes {
		counter = h.addCounter(name)
	}
	if counter == nil || n > math.MaxInt64 {
		h.countsDropped.Add(1)
		return
	}
	counter.Add(int64(n))
}

// addCounter returns nil if there are too many.
func (h *host) addCounter(name []byte) *atomic.Int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	counters := *h.counters.Load()
	if len(counters) >= maxCounters {
		return counters[string(name)]
	}
	counter := h.metrics.Counter(counterPrefix + notSnakeCase.ReplaceAllString(strings.ToLower(string(name)), "_"))
	counters = maps.Clone(counters)
	counters[string(name)] = counter
	h.counters.Store(&counters)
	return counter
}
