package runtime

import (
	"log/slog"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
)

const (
	maxCounters     = 256
	maxCounterBytes = 100
	counterPrefix   = "filter_" // keeps a guest's counters apart from the agent's
)

var notSnakeCase = regexp.MustCompile(`[^a-z0-9_]`)

// metricName returns what metrics call a guest's counter, after counterPrefix.
func metricName(name string) string { return notSnakeCase.ReplaceAllString(strings.ToLower(name), "_") }

// allowsCounter reports whether a counter's name may be shown in metrics. A guest could have built the name from an
// event's private data, so it must appear literally in the module or its config.
func (s *sandboxed) allowsCounter(name string) bool {
	listed := slices.ContainsFunc(s.Counters, func(pattern string) bool {
		matches, _ := path.Match(pattern, metricName(name)) // checkSettings has seen the pattern
		return matches
	})
	inParams := slices.ContainsFunc(s.params, func(p abi.Param) bool { return strings.Contains(p.Value, name) })
	return listed || inParams || s.code.hasConstant(name)
}

// counters holds a filter's own counters.
type counters struct {
	allows  func(name string) bool
	log     *slog.Logger
	metrics *pipeline.Metrics
	dropped *atomic.Int64

	// byName is replaced under mu and never edited, since every worker may read it for every event.
	// A name that is not allowed has a nil counter.
	byName atomic.Pointer[map[string]*atomic.Int64]
	mu     sync.Mutex
}

func newCounters(allows func(name string) bool, env pipeline.Env) *counters {
	c := &counters{allows: allows, log: env.Log, metrics: env.Metrics, dropped: env.Metrics.Counter("wasm_counts_dropped")}
	c.byName.Store(&map[string]*atomic.Int64{})
	return c
}

// Count adds to one of the filter's counters.
func (c *counters) Count(name []byte, n uint64) {
	counter, known := (*c.byName.Load())[string(name)]
	if !known && len(name) <= maxCounterBytes {
		counter = c.add(string(name))
	}
	if counter == nil || n > math.MaxInt64 {
		c.dropped.Add(1)
		return
	}
	counter.Add(int64(n))
}

// add returns nil if the name is not allowed, or there are too many.
func (c *counters) add(name string) *atomic.Int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	byName := *c.byName.Load()
	counter, known := byName[name]
	if known || len(byName) >= maxCounters {
		return counter
	}
	if c.allows(name) {
		counter = c.metrics.Counter(counterPrefix + metricName(name))
	} else {
		c.log.Warn("a counter is left out, because the filter may have made its name from an event; "+
			"to show it, add the name or a pattern to the filter's key counters", "name", metricName(name))
	}
	byName = maps.Clone(byName)
	byName[name] = counter
	c.byName.Store(&byName)
	return counter
}
