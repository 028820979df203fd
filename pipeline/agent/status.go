package agent

import (
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// Account says what became of the events in a run. While events move, its parts are read at slightly different
// moments; at rest it balances.
type Account struct {
	// Opening were queued at the start. Added were made by splitting, by ticks, or as copies for more channels.
	Opening, In, Added int64
	// Out went on to the next stage, or were delivered. Queued includes those that a source will read again.
	Out, Queued, Filtered, DeadLettered, Lost int64
}

// Balanced reports whether every event that came is accounted for.
func (a Account) Balanced() bool {
	return a.Opening+a.In+a.Added == a.Out+a.Queued+a.Filtered+a.DeadLettered+a.Lost
}

// Status is an agent at one moment.
type Status struct {
	// Total's In is what the sources read, and its Out what the sinks delivered.
	Total Account
	// Components holds each source followed by its steps, then the channels, then the sinks.
	Components []ComponentStatus
	// DeadLetters measures the store, with the letters of earlier runs. DeadLettersHealth is why it holds events back.
	DeadLetters       pipeline.Size
	DeadLettersHealth error
}

// ComponentStatus is one component at one moment.
type ComponentStatus struct {
	Kind       pipeline.Kind
	Name, Type string
	// Source is the source that an interceptor or selector works for. That source's account includes the step's.
	Source string
	Account
	// Health is what is wrong, or nil.
	Health  error
	Metrics []pipeline.Reading

	// Backlog and Capacity describe a channel.
	Backlog  pipeline.Backlog
	Capacity pipeline.Size
	// Group is a sink's group, if it has one, and Active says that the sink made the group's latest delivery.
	Group  string
	Active bool
}

// Status describes the current run, or the last. Before the agent has started it is empty.
func (a *Agent) Status() (s Status) {
	r := a.current.Load()
	if r == nil {
		return s
	}
	s.DeadLetters, s.DeadLettersHealth = r.dead.Backlog(), r.deadEnv.Health.Err()
	add := func(c ComponentStatus) {
		s.Components = append(s.Components, c)
		t := &s.Total
		t.Opening, t.Added, t.Queued = t.Opening+c.Opening, t.Added+c.Added, t.Queued+c.Queued
		t.Filtered, t.DeadLettered, t.Lost = t.Filtered+c.Filtered, t.DeadLettered+c.DeadLettered, t.Lost+c.Lost
	}

	for _, f := range r.flows {
		c := describe(f.Stage)
		add(c)
		s.Total.In += c.In
		for _, step := range f.Steps {
			c := describe(step.Stage)
			c.Source = f.Name
			s.Components = append(s.Components, c)
		}
	}
	for _, channel := range r.channels {
		c := describeChannel(channel)
		add(c)
		if channel.Channel == r.dead.Channel {
			s.Total.Added += c.In
		}
	}
	for _, g := range r.groups {
		for _, m := range g.Members {
			c := describe(m.Stage)
			c.Group, c.Active = g.Name, g.Active() == m
			add(c)
			s.Total.Out += c.Out
			s.Total.In += m.Replayed.Load()
		}
	}
	return s
}

func describe(s *stage.Stage) ComponentStatus {
	return ComponentStatus{
		Kind: s.Kind, Name: s.Name, Type: s.Type, Health: s.Env.Health.Err(), Metrics: s.Env.Metrics.Read(),
		Account: Account{
			Opening: s.Opening.Load(), In: s.In.Load(), Added: s.Added.Load(), Out: s.Out.Load(), Queued: s.Queued.Load(),
			Filtered: s.Filtered.Load(), DeadLettered: s.DeadLettered.Load(), Lost: s.Lost.Load(),
		},
	}
}

func describeChannel(channel *channel) ComponentStatus {
	c := describe(channel.Stage)
	c.Backlog, c.Capacity = channel.backlog(), channel.Traits.Capacity
	c.Queued, c.Lost = int64(c.Backlog.Events), c.Backlog.Lost
	if channel.Traits.Shared { // others fill and drain it too, so only this agent's net effect is known
		net := c.In - c.Out - c.Lost
		c.Opening, c.Queued = max(-net, 0), max(net, 0)
	}
	return c
}
