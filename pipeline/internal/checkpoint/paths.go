package checkpoint

import "github.com/sluice-stream/sluice/pipeline/internal/config"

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
func (p *Plan) Paths() (paths []Path) {
	groupsOf := map[string][]*config.Group{}
	for _, group := range p.config.Groups {
		groupsOf[group.Channel()] = append(groupsOf[group.Channel()], group)
	}
	for _, channel := range p.config.Channels {
		sources := p.config.SourcesOf(channel.Name)
		if len(sources) == 0 {
			sources = []*config.Source{nil}
		}
		groups := groupsOf[channel.Name]
		if len(groups) == 0 {
			groups = []*config.Group{{}}
		}
		for _, source := range sources {
			for _, group := range groups {
				r := route{plan: p, source: source, channel: channel, group: group, competing: len(groups) > 1}
				paths = append(paths, r.path())
			}
		}
	}
	return paths
}

// route is the config of one path.
type route struct {
	plan    *Plan
	source  *config.Source // nil for a channel that no source fills
	channel *config.Channel
	group   *config.Group
	// competing says that other sinks or groups drain the channel too.
	competing bool
}

func (r route) path() Path {
	p := Path{Channel: Node{r.channel.Name, r.channel.Type}}
	if r.source != nil {
		p.Source = Node{r.source.Name, r.source.Type}
		for _, step := range r.source.StepsTo(r.channel.Name) {
			p.Steps = append(p.Steps, Node{step.Name, step.Type})
		}
	}
	if r.group.Name != "" {
		p.Group = Node{r.group.Name, r.group.Processor}
	}
	for _, sink := range r.group.Members {
		p.Sinks = append(p.Sinks, Node{sink.Name, sink.Type})
	}
	guarantee, limit := r.guarantee()
	p.Guarantee = guarantee
	p.Notes = append(r.notes(guarantee, limit), r.caveats()...)
	return p
}
