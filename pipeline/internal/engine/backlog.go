package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// backlogCheck is how often the agent looks whether a backlog has been drained.
const backlogCheck = 20 * time.Millisecond

// backlog is a channel that the config no longer has, and whose events belong to the sinks of one that it does have.
// Those sinks drain it first, however long that takes, while the sources already fill its successor.
type backlog struct {
	*channel
	successor string
}

func (b backlog) drained() bool { return b.Writers.Load() == 0 && b.Backlog().Events == 0 }

// backlogsOf returns the backlogs of the channel with this name, oldest first.
func (p parts) backlogsOf(name string) (earlier []*channel) {
	for _, b := range p.backlogs {
		if b.successor == name {
			earlier = append(earlier, b.channel)
		}
	}
	return earlier
}

// nameOf returns the name under which the config knows a channel or a backlog.
func (p parts) nameOf(c *channel) string {
	for _, b := range p.backlogs {
		if b.channel == c {
			return b.successor
		}
	}
	return c.Name
}

func sinksOf(c *config.Config, channel string) (names []string) {
	for _, sink := range c.Sinks {
		if sink.Channel == channel {
			names = append(names, sink.Name)
		}
	}
	return names
}

// successorOf returns the channel that takes the place of an old one: its namesake, or else one whose sinks all
// drained the old one. It returns "" if there is none.
func (p *plan) successorOf(name string) string {
	if sinksOf(p.next.config, name) != nil {
		return name
	}
	before := sinksOf(p.old.config, name)
	for _, c := range p.next.config.Channels {
		sinks := sinksOf(p.next.config, c.Name)
		if sinks != nil && len(without(sinks, before)) == 0 {
			return c.Name
		}
	}
	return ""
}

// planBacklogs keeps the channels that are replaced or renamed, and opens those that an earlier run has left.
func (r *running) planBacklogs(ctx context.Context, p *plan) error {
	p.next.drained = map[string]status.Account{}
	for _, c := range p.next.channels {
		if c == p.old.channel(c.Name) {
			p.next.drained[c.Name] = p.old.drained[c.Name]
		}
	}
	for _, c := range without(p.old.allChannels(), p.next.channels) {
		successor := p.successorOf(p.old.nameOf(c))
		if successor == "" || c.Traits().Shared { // a broker keeps those events, for whoever else reads them
			continue
		}
		p.next.backlogs = append(p.next.backlogs, backlog{c, successor})
		if p.old.channel(c.Name) == c {
			p.actions = append(p.actions, c.overfill) // the batches on their way to it must not hold up the others
			p.noteSinksOf(successor)
		}
	}
	return r.planStoredBacklogs(ctx, p)
}

// noteSinksOf says that a channel's sinks will restart, once they have drained its backlog.
func (p *plan) noteSinksOf(channel string) {
	for _, sink := range p.next.config.Sinks {
		if sink.Channel == channel {
			p.restartLater = append(p.restartLater, &sink.Component)
		}
	}
}

func (r *running) planStoredBacklogs(ctx context.Context, p *plan) error {
	for _, j := range r.unusedJournals(p.next.config, r.recorded()) {
		if !j.Backlog || r.isOpen(j.Dir) {
			continue
		}
		ch, err := r.openJournal(ctx, j.Dir, channelNamed(p.next.config, j.Channel))
		if err != nil {
			return err
		}
		p.closeOnDiscard(r, ch)
		p.next.backlogs = append(p.next.backlogs, backlog{ch, j.Channel})
		if events := ch.Backlog().Events; events > 0 {
			ch.Env.Log.Info("events that an earlier run has left are delivered first", "events", events, "dir", j.Dir)
		}
	}
	return nil
}

// keepAdvancing moves sinks on from each backlog that they have drained, until ctx ends.
func (r *running) keepAdvancing(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.backlogged:
		}
		for len(r.now().backlogs) > 0 && sleep(ctx, backlogCheck) {
			if slices.ContainsFunc(r.now().backlogs, backlog.drained) {
				r.storage.Report("moving on from a backlog", r.advance(ctx))
			}
		}
	}
}

// advance drops the backlogs that are drained, and opens those that have been adopted.
func (r *running) advance(ctx context.Context) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	if r.halted {
		return nil
	}
	p := &plan{old: r.now()}
	p.next = p.old
	p.next.backlogs = nil
	p.next.groups = nil
	p.next.drained = maps.Clone(p.old.drained)
	for _, b := range p.old.backlogs {
		if !b.drained() {
			p.next.backlogs = append(p.next.backlogs, b)
			continue
		}
		account, _ := b.account()
		p.next.drained[b.successor] = sum(p.next.drained[b.successor], account)
	}
	if err := p.build(ctx, r.planStoredBacklogs, r.planGroups); err != nil {
		return err
	}
	r.apply(p)
	return nil
}
