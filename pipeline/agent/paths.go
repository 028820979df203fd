package agent

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
)

// Guarantee is what a path promises when the agent is killed. docs/guarantees.md explains each.
type Guarantee string

// The guarantees, strongest first.
const (
	ExactlyOnce Guarantee = "exactly once"
	AtLeastOnce Guarantee = "at least once"
	BestEffort  Guarantee = "best effort"
)

// Node is a component on a path.
type Node struct{ Name, Type string }

// Path is one way through an agent.
type Path struct {
	// Source is zero for a channel that no source fills.
	Source  Node
	Steps   []Node
	Channel Node
	// Group is set if Sinks are a sink group; its Type is the processor. Sinks is empty if none drains the channel.
	Group Node
	Sinks []Node

	Guarantee Guarantee
	// Notes say what limits or improves the guarantee.
	Notes []string
}

// Paths returns every way from a source, through a channel, to a sink or sink group.
func (a *Agent) Paths() (paths []Path) {
	for _, channel := range a.config().Channels {
		sources := a.config().SourcesOf(channel.Name)
		groups := slices.DeleteFunc(slices.Clone(a.config().Groups), func(g *config.Group) bool { return g.Channel() != channel.Name })
		competing := len(groups) > 1
		if len(sources) == 0 {
			sources = append(sources, nil)
		}
		if len(groups) == 0 {
			groups = append(groups, new(config.Group))
		}
		for _, source := range sources {
			for _, group := range groups {
				p := pathOf(source, channel, group)
				if source != nil {
					p.judge(source, channel, group, competing)
				}
				if competing {
					p.Notes = append(p.Notes, "several sinks drain this channel, and each event goes to only one of them")
				}
				paths = append(paths, p)
			}
		}
	}
	return paths
}

func pathOf(source *config.Source, channel *config.Channel, group *config.Group) Path {
	p := Path{Channel: Node{channel.Name, channel.Type}, Guarantee: AtLeastOnce}
	if source != nil {
		p.Source = Node{source.Name, source.Type}
		for _, step := range source.Steps {
			p.Steps = append(p.Steps, Node{step.Name, step.Type})
		}
	}
	if group.Name != "" {
		p.Group = Node{group.Name, group.Processor}
	}
	for _, sink := range group.Members {
		p.Sinks = append(p.Sinks, Node{sink.Name, sink.Type})
	}
	return p
}

func (p *Path) judge(source *config.Source, channel *config.Channel, group *config.Group, competing bool) {
	note := func(text string) { p.Notes = append(p.Notes, text) }
	recovery, durable := source.Recovery(), channel.Traits.Durable
	stateful := slices.ContainsFunc(source.Steps, func(s *config.Step) bool { return flow.Stateful(s.Probe) })

	switch {
	case source.Optional[channel.Name]:
		p.Guarantee = BestEffort
		note("the channel is optional: what it has no room for is counted as lost")
	case recovery == pipeline.Unrecoverable && !durable:
		p.Guarantee = BestEffort
		note("this source cannot read events again, so a crash loses those in memory; a file channel keeps them")
	case recovery == pipeline.Resent && !durable && source.Ack == "committed":
		p.Guarantee = BestEffort
		note(`a crash loses the acknowledged events in memory; use a file channel, or remove ack = "committed"`)
	case recovery == pipeline.Unrecoverable:
		note("from the channel on: this source cannot read events again, so a crash loses those not yet stored")
	case !stateful && !competing && carriesBookmarks(source, channel, group):
		p.Guarantee = ExactlyOnce
	case recovery >= pipeline.Rewound && len(group.Members) == 1 && group.Members[0].Traits().Idempotent:
		note("the sink discards repeats by event id")
	}
	if stateful {
		note("a filter keeps state, which a crash or a trap resets")
	}
}

// carriesBookmarks reports whether the source's position and the sink's file lengths are in one channel's commits.
func carriesBookmarks(source *config.Source, channel *config.Channel, group *config.Group) bool {
	_, keeps := channel.Probe.(pipeline.Bookmarker)
	if !keeps || source.Recovery() != pipeline.Bookmarked || len(group.Members) != 1 {
		return false
	}
	_, appends := group.Members[0].Probe.(pipeline.FileSink)
	return appends && !slices.ContainsFunc(source.Channels, func(name string) bool { return name != channel.Name && !source.Optional[name] })
}
