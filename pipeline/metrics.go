package pipeline

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Metrics holds a component's counters and gauges, by snake_case name. It is safe for concurrent use.
// The agent already counts events and batches; a component adds what only it knows.
type Metrics struct {
	mu     sync.Mutex
	byName map[string]*metric
}

type metric struct {
	value atomic.Int64
	gauge bool
}

// Reading is a metric's value at one moment.
type Reading struct {
	Name  string
	Value int64
	// Gauge is false for a counter.
	Gauge bool
}

// Counter returns the named value that only grows. Keep it, rather than asking for each event.
func (m *Metrics) Counter(name string) *atomic.Int64 { return m.get(name, false) }

// Gauge returns the named value that rises and falls.
func (m *Metrics) Gauge(name string) *atomic.Int64 { return m.get(name, true) }

func (m *Metrics) get(name string, gauge bool) *atomic.Int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byName[name] == nil {
		if m.byName == nil {
			m.byName = map[string]*metric{}
		}
		m.byName[name] = &metric{gauge: gauge}
	}
	return &m.byName[name].value
}

// Read returns every metric, in order of name.
func (m *Metrics) Read() []Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	readings := make([]Reading, 0, len(m.byName))
	for _, name := range slices.Sorted(maps.Keys(m.byName)) {
		readings = append(readings, Reading{name, m.byName[name].value.Load(), m.byName[name].gauge})
	}
	return readings
}
