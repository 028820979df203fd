package pipeline

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
)

// Health holds what is wrong with a component now. It is safe for concurrent use.
// The agent reports the errors that a component returns; a component reports those that it handles itself.
type Health struct {
	log *slog.Logger

	mu       sync.Mutex
	problems map[string]error
}

// Report sets the state of one activity, such as "connect": failing with err, or well if err is nil.
// It logs when that changes, and only then, so it can be called after every attempt.
func (h *Health) Report(activity string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, wasFailing := h.problems[activity]
	switch {
	case err != nil:
		if h.problems == nil {
			h.problems = map[string]error{}
		}
		h.problems[activity] = err
		if !wasFailing {
			h.log.Error(activity+" is failing", "error", err)
		}
	case wasFailing:
		delete(h.problems, activity)
		h.log.Info(activity + " works again")
	}
}

// Clear forgets every problem. The agent calls it when the component's config changes.
func (h *Health) Clear() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.problems)
}

// Err returns what is wrong, or nil.
func (h *Health) Err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var all []error
	for _, activity := range slices.Sorted(maps.Keys(h.problems)) {
		all = append(all, h.problems[activity])
	}
	return errors.Join(all...)
}
