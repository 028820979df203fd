package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/delivery"
	"github.com/sluice-stream/sluice/pipeline/status"
)

const (
	// stallAfter is how long events may wait at a component, with none leaving it, before the agent reports a problem.
	stallAfter = 10 * time.Second
	// lossShownFor is how long the agent reports a problem after it has lost events.
	lossShownFor = 10 * time.Minute
)

// watchdog finds the trouble that no component reports, by comparing one status with those before it.
type watchdog struct {
	mu       sync.Mutex
	progress map[string]progress // by kind and name, of the components at which events wait
	lost     int64
	lostAt   time.Time
}

type progress struct {
	left  int64 // the events that have left the component
	since time.Time
}

// loss returns an error while the latest loss is recent.
func (w *watchdog) loss(s status.Agent) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.Total.Lost > w.lost {
		w.lost = s.Total.Lost
		w.lostAt = s.Time
	}
	if w.lost == 0 || s.Time.Sub(w.lostAt) > lossShownFor {
		return nil
	}
	return lossError(s)
}

// lossError says what a run has lost, or is nil.
func lossError(s status.Agent) error {
	if s.Total.Lost == 0 {
		return nil
	}
	var places []string
	for _, c := range s.Components {
		if c.Lost > 0 {
			places = append(places, fmt.Sprintf(", %d at %s %q", c.Lost, c.Kind, c.Name))
		}
	}
	return fmt.Errorf("%d events were lost%s; the log says why", s.Total.Lost, strings.Join(places, ""))
}

// stalls returns an error for each source and channel where nothing moves, unless a reported error explains that.
func (w *watchdog) stalls(s status.Agent) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	earlier := w.progress
	w.progress = map[string]progress{}
	for _, c := range s.Components {
		// Events that a sink has written, and will commit when it sees fit, are not waiting.
		written := uncommittedFrom(c, s.Components)
		c.Queued -= written
		c.Out += written
		if !waitsOnItsOwn(c, s.Components) {
			continue
		}
		label := fmt.Sprintf("%s %q", c.Kind, c.Name)
		now := progress{c.Out + c.Filtered + c.DeadLettered + c.Lost, s.Time}
		if before, waited := earlier[label]; waited && before.left >= now.left {
			now = before
		}
		w.progress[label] = now
		if still := s.Time.Sub(now.since); still >= stallAfter {
			stall := fmt.Errorf("%s holds %d events, and has passed none on for %s", label, c.Queued, still.Truncate(time.Second))
			err = errors.Join(err, stall)
		}
	}
	return err
}

// uncommittedFrom returns how many of a channel's events its sinks have written but not yet committed.
func uncommittedFrom(channel status.Component, all []status.Component) (events int64) {
	if channel.Kind != pipeline.KindChannel {
		return 0
	}
	for _, c := range all {
		if c.Kind != pipeline.KindSink || !slices.Contains(c.Channels, channel.Name) {
			continue
		}
		for _, reading := range c.Metrics {
			if reading.Name == delivery.UncommittedGauge {
				events += reading.Value
			}
		}
	}
	return events
}

// waitsOnItsOwn reports whether events wait at a source or channel for no reason that the status gives elsewhere.
func waitsOnItsOwn(c status.Component, all []status.Component) bool {
	if c.Queued <= 0 || c.Health != nil {
		return false
	}
	switch c.Kind {
	case pipeline.KindSource:
		return !slices.ContainsFunc(all, func(other status.Component) bool {
			if other.Kind == pipeline.KindChannel && slices.Contains(c.Channels, other.Name) {
				return other.Health != nil || isFull(other)
			}
			return other.Source == c.Name && other.Health != nil
		})
	case pipeline.KindChannel:
		return !c.Shared && slices.ContainsFunc(all, func(other status.Component) bool {
			return other.Kind == pipeline.KindSink && other.Channels[0] == c.Name && other.Health == nil
		})
	}
	return false
}

// isFull reports whether a put may have to wait: one can need a quarter of a channel, or more after a filter.
func isFull(c status.Component) bool {
	return c.Backlog.Events >= c.Capacity.Events/4 || c.Backlog.Bytes >= c.Capacity.Bytes/4
}
