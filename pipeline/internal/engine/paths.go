package engine

import "github.com/sluice-stream/sluice/pipeline/internal/config"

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
	c := a.config()
	groupsOf := map[string][]*config.Group{}
	for _, group := range c.Groups {
		groupsOf[group.Channel()] = append(groupsOf[group.Channel()], group)
	}
	for _, channel := range c.Channels {
		sources := c.SourcesOf(channel.Name)
		if len(sources) == 0 {
			sources = []*config.Source{nil}
		}
		groups := groupsOf[channel.Name]
		if len(groups) == 0 {
			groups = []*config.Group{{}}
		}
		for _, source := range sources {
			for _, group := range groups {
				p := pathOf(source, channel, group)
				p.judge(pathConfig{source, channel, group, len(groups) > 1})
				paths = append(paths, p)
			}
		}
	}
	return paths
}

func pathOf(source *config.Source, channel *config.Channel, group *config.Group) Path {
	p := Path{Channel: Node{channel.Name, channel.Type}}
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
