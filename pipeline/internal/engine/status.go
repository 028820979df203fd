package engine

import (
	"errors"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// Status describes the current run, or the last. Before the agent has started it is empty.
func (a *Agent) Status() status.Agent {
	if r := a.latestRun.Load(); r != nil {
		return r.status()
	}
	return status.Agent{}
}

func (r *running) status() status.Agent {
	r.mu.Lock()
	active := r.active
	removals := slices.Clone(r.removals)
	total := r.removedTotal
	rejected := r.rejected
	r.mu.Unlock()
	letters := r.dead.Backlog()
	s := status.Agent{
		Time:        time.Now(),
		Started:     r.started,
		Ready:       r.latestRun.Load() == r && r.stopRequested.Err() == nil && r.channelsClosed.Err() == nil,
		Components:  active.describe(),
		DeadLetters: letters.Size,
		Metrics:     r.metrics.Read(),
	}
	if r.options.Metrics != nil {
		s.Metrics = append(s.Metrics, r.options.Metrics.Read()...)
	}

	total = sum(total, active.total())
	total = sum(total, status.Account{Added: r.dead.Forwarded.Load(), Opening: letters.Lost, Lost: letters.Lost})
	for _, removal := range removals {
		total = sum(total, removal.share())
	}
	s.Total = total

	markHeld(s.Components, r.dead.Held())
	note := func(kind pipeline.Kind, name, source string, err error) {
		if err != nil {
			s.Problems = append(s.Problems, status.Problem{Kind: kind, Name: name, Source: source, Reason: err.Error()})
		}
	}
	note(status.KindAgent, "config", "", rejected)
	note(status.KindAgent, "data_dir", "", r.storage.Err())
	note(status.KindAgent, "stranded", "", r.strandedError())
	note(status.KindAgent, "dead_letters", "", r.deadEnv.Health.Err())
	for _, reporter := range active.reporters {
		note(status.KindAgent, "monitoring", "", reporter.Env.Health.Err())
	}
	for _, c := range s.Components {
		note(c.Kind, c.Name, c.Source, c.Health)
	}
	note(status.KindAgent, "loss", "", r.watchdog.loss(s))
	note(status.KindAgent, "state", "", r.stateLosses.since(s.Time.Add(-lossShownFor)))
	note(status.KindAgent, "stall", "", r.watchdog.stalls(s))
	return s
}

// markHeld marks the components with these labels.
func markHeld(components []status.Component, labels []string) {
	for i, c := range components {
		if slices.Contains(labels, string(c.Kind)+" "+c.Name) {
			components[i].Held = true
			components[i].Health = errors.Join(errors.New(deadletter.FullReason), c.Health)
		}
	}
}

func (t topology) describe() (all []status.Component) {
	for _, s := range t.sources {
		c := describe(s.Stage)
		c.Channels = slices.Clone(s.Source().Channels)
		all = append(all, c)
		for _, step := range s.Filters() {
			c := describe(step.Stage)
			c.Source = s.Name
			all = append(all, c)
		}
	}
	for _, channel := range t.channels {
		c := describe(channel.Stage)
		traits := channel.Traits()
		c.Account, c.Backlog = t.accountOf(channel)
		c.Capacity = traits.Capacity.Plus(traits.Extra)
		c.Shared = traits.Shared
		all = append(all, c)
	}
	for _, g := range t.groups {
		for _, m := range g.Members {
			c := describe(m.Stage)
			c.Channels = []string{g.Config.Channel()}
			c.Group = g.Name
			c.Active = g.Active() == m
			if g.Name != "" {
				c.Processor = g.Config.Processor
			}
			c.Latency.Bounds = slices.Clone(stage.Bounds[:])
			c.Latency.Counts, c.Latency.Seconds = m.Latency.Read()
			all = append(all, c)
		}
	}
	return all
}

func describe(s *stage.Stage) status.Component {
	return status.Component{
		Kind: s.Kind, Name: s.Name, Type: s.Type, Started: s.Started,
		Account: accountOf(s), Health: s.Env.Health.Err(), Metrics: s.Env.Metrics.Read(),
	}
}
