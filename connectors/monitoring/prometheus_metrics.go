package monitoring

import (
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// guestPrefix starts the name of each counter that a Wasm filter has made.
const guestPrefix = "filter_"

func exportAgent(s series, status agent.Status) {
	s = s.under("agent")
	s.gauge("ready", "1 once the agent has started, until it begins to stop.", float64(oneIf(status.Ready)))
	s.gauge("problems", "Lines that /healthz lists.", float64(len(status.Problems)))
	s.gauge("dead_letters", "Events in the dead-letter store.", float64(status.DeadLetters.Events))
	s.gauge("dead_letter_bytes", "Size of the events in the dead-letter store.", float64(status.DeadLetters.Bytes))
	exportAccount(s, status.Total)
	s.readings(status.Metrics)
}

func exportComponent(s series, c status.Component, now time.Time) {
	s = s.with("kind", string(c.Kind)).with("component", c.Name).with("type", c.Type).with("source", c.Source)
	s.gauge("healthy", "1 if nothing is wrong with the component.", float64(oneIf(c.Health == nil)))
	exportAccount(s, c.Account)

	var own []pipeline.Reading
	for _, r := range c.Metrics {
		// A guest may choose any name, so that becomes a label.
		if name, isGuests := strings.CutPrefix(r.Name, guestPrefix); isGuests && c.Type == "wasm" {
			s.with("name", name).counter("filter_counts", "What a Wasm filter has counted.", float64(r.Value))
		} else {
			own = append(own, r)
		}
	}
	s = s.under(string(c.Kind))
	switch c.Kind {
	case pipeline.KindChannel:
		exportChannel(s, c, now)
	case pipeline.KindSink:
		s.histogram("delivery_latency_seconds", "Time from the channel's put to delivery, for each event.", c.Latency)
		if c.Group != "" {
			s.with("group", c.Group).with("processor", c.Processor).
				gauge("active", "1 for the sink that made its group's latest delivery.", float64(oneIf(c.Active)))
		}
	}
	s.readings(own)
}

func exportAccount(s series, a status.Account) {
	s = s.under("events")
	s.gauge("opening", "Events that were queued at the start.", float64(a.Opening))
	s.counter("in", "Events that came in.", float64(a.In))
	s.counter("added", "Events made by splitting, by ticks, or as copies for more channels.", float64(a.Added))
	s.counter("out", "Events that went on to the next stage, or were delivered.", float64(a.Out))
	s.gauge("queued", "Events that are waiting.", float64(a.Queued))
	s.counter("filtered", "Events that were dropped on purpose.", float64(a.Filtered))
	s.counter("dead_lettered", "Events that became dead letters.", float64(a.DeadLettered))
	s.counter("lost", "Events that were lost.", float64(a.Lost))
}

func exportChannel(s series, c status.Component, now time.Time) {
	s.gauge("backlog_events", "Events in the channel.", float64(c.Backlog.Events))
	if c.Shared { // a topic has no capacity, and only its lag is known
		return
	}
	s.gauge("backlog_bytes", "Size of the events in the channel.", float64(c.Backlog.Bytes))
	s.gauge("capacity_events", "The most events that the channel holds.", float64(c.Capacity.Events))
	s.gauge("capacity_bytes", "The most bytes that the channel holds.", float64(c.Capacity.Bytes))
	s.gauge("fill_ratio", "How full the channel is, by the nearer of its two limits.", fill(c))
	var age time.Duration
	if c.Backlog.Events > 0 && !c.Backlog.Oldest.IsZero() {
		age = max(now.Sub(c.Backlog.Oldest), 0)
	}
	s.gauge("oldest_event_age_seconds", "How long the oldest event has been in the channel.", age.Seconds())
}
