package simulation

import (
	"fmt"
	"sync"
	"testing"
)

// world is all that lies outside the agent and outlasts it: the feeds, the destinations, and the record of what
// the fakes have seen.
type world struct {
	t *testing.T

	mu sync.Mutex
	// configs holds every config in the order they were tried, and inForce the index of the one that the agent
	// obeys. During a reload it may already obey the last.
	configs []topology
	inForce int
	outages map[string]outage // by component
	feeds   map[string]*feed
	events  map[string]*event // by name
	// outputs holds what the sinks have written, in the order it was begun.
	outputs []*output

	// mayRepeat holds the paths that were not exactly once under some config.
	mayRepeat map[path]bool
	// countedLost sums what the agent's account has called lost in each run.
	countedLost int
}

// path leads from a feed to a destination.
type path struct{ feed, destination string }

// feed is where a source gets its events.
type feed struct {
	// unread counts the events that wait for a source that cannot read again.
	unread int
	// streams counts the runs of events that such sources have begun.
	streams int
	// logs are for the sources that can read again.
	logs [2]log
}

// log is like a file or a partition.
type log struct {
	length int64
	// safe is the furthest position that the agent has called safe.
	safe int64
}

func newWorld(t *testing.T, start topology) *world {
	return &world{
		t:         t,
		configs:   []topology{start},
		outages:   map[string]outage{},
		feeds:     map[string]*feed{},
		events:    map[string]*event{},
		mayRepeat: map[path]bool{},
	}
}

// feed returns the feed with this name, and makes it if it is new. The caller holds mu.
func (w *world) feed(name string) *feed {
	if w.feeds[name] == nil {
		w.feeds[name] = new(feed)
	}
	return w.feeds[name]
}

func (w *world) supply(name string, events int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f := w.feed(name)
	f.unread += events
	f.logs[0].length += int64(events - events/3)
	f.logs[1].length += int64(events / 3)
}

func (w *world) current() topology { return w.configs[w.inForce] }

// change has the agent move to another config. If apply fails, the old one stays in force.
func (w *world) change(to topology, apply func() error) error {
	w.checkOutputs()
	w.mu.Lock()
	from := w.current()
	w.configs = append(w.configs, to)
	w.mu.Unlock()

	err := apply()

	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		w.configs[len(w.configs)-1] = from
	}
	w.inForce = len(w.configs) - 1
	return err
}

// violation fails the test. It reports only the first, since one fault tends to strike many events.
func (w *world) violation(format string, args ...any) {
	w.t.Helper()
	if !w.t.Failed() {
		w.t.Error("VIOLATION: " + fmt.Sprintf(format, args...))
	}
}
