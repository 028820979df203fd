package agent

import (
	"errors"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// Status is an agent at one moment.
type Status struct {
	Time, Started time.Time
	// Ready says that the agent has started, and is not stopping.
	Ready bool
	// Problems is empty when all is well.
	Problems []Problem
	// Total's In is what the sources read, and its Out what the sinks delivered. It includes removed components.
	Total Account
	// Components holds each source followed by its steps, then the channels, then the sinks.
	Components []ComponentStatus
	// DeadLetters measures the store, with the letters of earlier runs.
	DeadLetters pipeline.Size
	// Metrics holds the counters reloads and rejected_reloads, and then [Options.Metrics].
	Metrics []pipeline.Reading
}

// KindAgent is the kind of a [Problem] that is no component's. Its name is "config" for a rejected reload,
// "data_dir", "dead_letters", "monitoring", "stranded", "loss" or "stall".
const KindAgent pipeline.Kind = "agent"

// Problem says what is unwell, and why.
type Problem struct {
	Kind         pipeline.Kind
	Name, Source string
	Reason       string
}

// ComponentStatus is one component at one moment.
type ComponentStatus struct {
	Kind       pipeline.Kind
	Name, Type string
	// Source is the source that an interceptor or selector works for. That source's account includes the step's.
	Source string
	// Channels are those that a source fills, or the one that a sink drains.
	Channels []string
	// Started is when its counters were zero.
	Started time.Time
	Account
	// Health is what is wrong, or nil.
	Health error `json:"-"`
	// Held says that a source or a sink waits for room in the store of dead letters.
	Held bool
	// Metrics holds the component's own, and these counters of the agent's:
	//
	//	source   batches, accepted_batches, accepted_events (stored or filtered, counted as they came in),
	//	         refused_batches, refused_events (their sender was told to try again; not part of In), restarts
	//	step     busy_nanoseconds
	//	channel  failed_puts
	//	sink     attempted_events, batches, full_batches, failed_writes, busy_nanoseconds, opens, failed_opens, closes,
	//	         and the gauge postponed_events
	Metrics []pipeline.Reading

	// Backlog and Capacity describe a channel. Shared says that other programs use it too, so both are nominal.
	Backlog  pipeline.Backlog
	Capacity pipeline.Size
	Shared   bool
	// Group and Processor are those of a sink's group, if it has one. Active says that the sink made its latest delivery.
	Group, Processor string
	Active           bool
	// Latency is a sink's: the time from the put of a batch's oldest event to its delivery, for each of its events.
	// A Kafka channel does not give it.
	Latency Histogram
}

// Histogram counts events by a duration.
type Histogram struct {
	// Counts[i] were at most Bounds[i], and above the bound before it. The last count is of those above every bound.
	Bounds []time.Duration
	Counts []int64
	// Seconds is the sum of the durations.
	Seconds float64
}

// Status describes the current run, or the last. Before the agent has started it is empty.
func (a *Agent) Status() Status {
	if r := a.current.Load(); r != nil {
		return r.status()
	}
	return Status{}
}

func (r *running) status() Status {
	r.mu.Lock()
	parts, leaving, total, rejected := r.parts, slices.Clone(r.leaving), r.departed, r.rejected
	r.mu.Unlock()
	letters := r.dead.Backlog()
	s := Status{
		Time: time.Now(), Started: r.started, Ready: r.current.Load() == r && r.stop.Err() == nil && r.release.Err() == nil,
		Components: parts.describe(), DeadLetters: letters.Size, Metrics: r.metrics.Read(),
	}
	if r.options.Metrics != nil {
		s.Metrics = append(s.Metrics, r.options.Metrics.Read()...)
	}

	total = total.plus(parts.total()).plus(Account{Added: r.dead.Forwarded.Load(), Opening: letters.Lost, Lost: letters.Lost})
	for _, d := range leaving {
		total = total.plus(d.share())
	}
	s.Total = total

	markHeld(s.Components, r.dead.Held())
	note := func(kind pipeline.Kind, name, source string, err error) {
		if err != nil {
			s.Problems = append(s.Problems, Problem{kind, name, source, err.Error()})
		}
	}
	note(KindAgent, "config", "", rejected)
	note(KindAgent, "data_dir", "", r.storage.Err())
	note(KindAgent, "stranded", "", r.strandedError())
	note(KindAgent, "dead_letters", "", r.deadEnv.Health.Err())
	for _, reporter := range parts.reporters {
		note(KindAgent, "monitoring", "", reporter.Env.Health.Err())
	}
	for _, c := range s.Components {
		note(c.Kind, c.Name, c.Source, c.Health)
	}
	note(KindAgent, "loss", "", r.watchdog.loss(s))
	note(KindAgent, "stall", "", r.watchdog.stalls(s))
	return s
}

// markHeld marks the components with these labels.
func markHeld(components []ComponentStatus, labels []string) {
	for i, c := range components {
		if slices.Contains(labels, string(c.Kind)+" "+c.Name) {
			components[i].Held = true
			components[i].Health = errors.Join(errors.New(deadletter.FullReason), c.Health)
		}
	}
}

func (p parts) describe() (all []ComponentStatus) {
	for _, s := range p.sources {
		c := describe(s.Stage)
		c.Channels = slices.Clone(s.Source().Channels)
		all = append(all, c)
		for _, step := range s.Steps() {
			c := describe(step.Stage)
			c.Source = s.Name
			all = append(all, c)
		}
	}
	for _, channel := range p.channels {
		c, traits := describe(channel.Stage), channel.Traits()
		c.Account, c.Backlog = p.accountOf(channel)
		c.Capacity, c.Shared = traits.Capacity.Plus(traits.Extra), traits.Shared
		all = append(all, c)
	}
	for _, g := range p.groups {
		for _, m := range g.Members {
			c := describe(m.Stage)
			if c.Channels, c.Group, c.Active = []string{g.Config.Channel()}, g.Name, g.Active() == m; g.Name != "" {
				c.Processor = g.Config.Processor
			}
			c.Latency.Bounds = slices.Clone(stage.Bounds[:])
			c.Latency.Counts, c.Latency.Seconds = m.Latency.Read()
			all = append(all, c)
		}
	}
	return all
}

func describe(s *stage.Stage) ComponentStatus {
	return ComponentStatus{
		Kind: s.Kind, Name: s.Name, Type: s.Type, Started: s.Started,
		Account: accountOf(s), Health: s.Env.Health.Err(), Metrics: s.Env.Metrics.Read(),
	}
}
