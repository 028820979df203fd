package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// stateLosses remembers the filters that have lost the state in their memory, even after a reload has removed them.
type stateLosses struct {
	mu     sync.Mutex
	latest map[string]time.Time // by the filter's kind and name
}

func (l *stateLosses) note(filter string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest == nil {
		l.latest = map[string]time.Time{}
	}
	l.latest[filter] = time.Now()
}

// since returns an error that names the filters with a loss after some time, or nil.
func (l *stateLosses) since(start time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	filters := slices.Sorted(maps.Keys(l.latest))
	filters = slices.DeleteFunc(filters, func(filter string) bool { return l.latest[filter].Before(start) })
	if len(filters) == 0 {
		return nil
	}
	return fmt.Errorf("the state in the memory of %s was lost, so results may be wrong or missing; the log says why",
		strings.Join(filters, " and "))
}
