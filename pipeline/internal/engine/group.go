package engine

import (
	"context"
	"errors"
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
func (r *running) newGroup(c *config.Group, from *channel, old topology) (*group, error) {
	g, err := delivery.New(delivery.Parts{
		Config:  c,
		Channel: from.Channel,
		Dead:    r.dead,
		Ledger:  r.openLedger,
		Sources: func() string { return sourceNames(r.config(), c.Channel()) },
		NewStage: func(c *config.Component) *stage.Stage {
			if m, _ := old.sink(c.Name); m != nil {
				return stage.New(c, m.Record)
			}
			return r.newStage(c)
		},
	})
	return &group{Group: g}, err
}

// startGroup runs g, once the groups that it replaces have stopped: those that had any of its sinks, and those that
// drained its channel under other names.
func (r *running) startGroup(g *group, t *transition) {
	var previous []*task
	for _, old := range without(t.old.groups, t.next.groups) {
		shares := func(m *delivery.Member) bool {
			return slices.ContainsFunc(g.Members, func(own *delivery.Member) bool { return own.Name == m.Name })
		}
		if old.Channel == g.Channel || slices.ContainsFunc(old.Members, shares) {
			previous = append(previous, old.task)
		}
	}
	to := t.next.config
	g.task = startTask(r.shutdownExpired, func(stop context.Context) error {
		for _, earlier := range previous {
			<-earlier.done
		}
		for _, m := range g.Members {
			m.Env.Health.Clear()
			m.Env.Health.Report("taking over unfinished files", r.takeUnfinished(m, to))
		}
		writesExpired, cancel := endingAfter(r.shutdownExpired, stop, r.shutdownTimeout)
		defer cancel()
		err := g.Run(stop, writesExpired)
		if r.stopRequested.Err() != nil {
			return err
		}
		for _, m := range g.Members {
			if store := m.LedgerStore(); store != nil {
				err = errors.Join(err, r.setAsideUnfinished(store, recordOf(m.Component)))
			}
		}
		return err
	})
}

func sourceNames(c *config.Config, channel string) string {
	var names []string
	for _, source := range c.SourcesOf(channel) {
		names = append(names, source.Name)
	}
	return strings.Join(names, ",")
}

func (t topology) groupsOf(c *channel) []*group {
	return slices.DeleteFunc(slices.Clone(t.groups), func(g *group) bool { return g.Channel != c.Channel })
}
