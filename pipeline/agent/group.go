package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/delivery"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// group is a sink group, and the task that runs it.
type group struct {
	*delivery.Group
	task *task
}

// newGroup makes a group whose sinks keep the counters of their namesakes in old.
func (r *running) newGroup(c *config.Group, from *channel, old parts) (*group, error) {
	g, err := delivery.New(delivery.Parts{
		Config: c, Channel: from.Channel, Dead: r.dead, Ledger: r.openLedger,
		Sources: func() string { return sourceNames(r.config(), from.Name) },
		NewStage: func(c *config.Component) *stage.Stage {
			if m, _ := old.sink(c.Name); m != nil {
				return stage.New(c, m.Record)
			}
			return r.newStage(c)
		},
	})
	return &group{Group: g}, err
}

// startGroup runs g, once the groups in old that had any of its sinks have stopped.
func (r *running) startGroup(g *group, old parts) {
	var previous []*task
	for _, m := range g.Members {
		if _, had := old.sink(m.Name); had != nil {
			previous = append(previous, had.task)
		}
	}
	g.task = startTask(r.abort, func(stop context.Context) error {
		for _, t := range previous {
			<-t.done
		}
		for _, m := range g.Members {
			m.Env.Health.Clear()
		}
		abort, cancel := lagging(r.abort, stop, r.shutdownTimeout)
		defer cancel()
		return g.Run(stop, abort)
	})
}

func sourceNames(c *config.Config, channel string) string {
	var names []string
	for _, source := range c.SourcesOf(channel) {
		names = append(names, source.Name)
	}
	return strings.Join(names, ",")
}

func (p parts) groupsOf(c *channel) []*group {
	return slices.DeleteFunc(slices.Clone(p.groups), func(g *group) bool { return g.Channel != c.Channel })
}
