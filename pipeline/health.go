package pipeline

import (
	"errors"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"
)

// The first few causes of an outage are logged at once. After those, or when an earlier cause is back, a change of
// cause is logged only this often.
const (
	promptCauses  = 8
	causeInterval = time.Minute
)

// numbers matches the words in which the errors of one cause differ: ports, addresses, counts, durations and ids.
var numbers = regexp.MustCompile(`[\w.]*\d[\w.]*`)

// Health holds what is wrong with a component now. It is safe for concurrent use.
// The agent reports the errors that a component returns; a component reports those that it handles itself.
type Health struct {
	log *slog.Logger

	mu      sync.Mutex
	outages map[string]*outage // by activity
}

// outage is one period in which an activity keeps failing.
type outage struct {
	err error
	// Causes are errors' texts without their numbers.
	promptly []string // the causes that were logged at once
	logged   string   // the cause that was logged last
	loggedAt time.Time
}

// Report sets the state of one activity, such as "connect": failing with err, or well if err is nil.
// It logs when that or the cause changes, and only then, so it can be called after every attempt.
func (h *Health) Report(activity string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	o := h.outages[activity]
	switch {
	case err == nil && o == nil:
	case err == nil:
		delete(h.outages, activity)
		h.log.Info(activity + " works again")
	case o == nil:
		if h.outages == nil {
			h.outages = map[string]*outage{}
		}
		o = new(outage)
		o.update(err)
		h.outages[activity] = o
		h.log.Error(activity+" is failing", "error", err)
	case o.update(err):
		h.log.Error(activity+" is still failing, with another cause", "error", err)
	}
}

// update takes the latest error, and reports whether to log it.
func (o *outage) update(err error) bool {
	o.err = err
	cause := numbers.ReplaceAllLiteralString(err.Error(), "0")
	switch {
	case len(o.promptly) < promptCauses && !slices.Contains(o.promptly, cause):
		o.promptly = append(o.promptly, cause)
	case cause == o.logged, time.Since(o.loggedAt) < causeInterval:
		return false
	}
	o.logged = cause
	o.loggedAt = time.Now()
	return true
}

// Clear forgets every problem. The agent calls it when the component's config changes.
func (h *Health) Clear() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.outages)
}

// Err returns what is wrong, or nil.
func (h *Health) Err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var all []error
	for _, activity := range slices.Sorted(maps.Keys(h.outages)) {
		all = append(all, h.outages[activity].err)
	}
	return errors.Join(all...)
}
