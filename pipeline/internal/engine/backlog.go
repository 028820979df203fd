package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// backlogCheckEvery is how often the agent looks whether a backlog has been drained.
const backlogCheckEvery = 20 * time.Millisecond

// backlog is a channel that the config no longer has, and whose events belong to the sinks of one that it does have.
// Those sinks drain it first, however long that takes, while the sources already fill its successor.
type backlog struct {
	*channel
	successor string
}

func (b backlog) drained() bool { return b.Writers.Load() == 0 && b.Backlog().Events == 0 }

// backlogsOf returns the backlogs of the channel with this name, oldest first.
func (t topology) backlogsOf(name string) (earlier []*channel) {
	for _, b := range t.backlogs {
		if b.successor == name {
			earlier = append(earlier, b.channel)
		}
	}
	return earlier
}

// nameOf returns the name under which the config knows a channel or a backlog.
func (t topology) nameOf(c *channel) string {
	for _, b := range t.backlogs {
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
func (t *transition) successorOf(name string) string {
	if sinksOf(t.next.config, name) != nil {
		return name
	}
	before := sinksOf(t.old.config, name)
	for _, c := range t.next.config.Channels {
		sinks := sinksOf(t.next.config, c.Name)
		if sinks != nil && len(without(sinks, before)) == 0 {
			return c.Name
		}
	}
	return ""
}

// prepareBacklogs keeps the channels that are replaced or renamed, and opens those that an earlier run has left.
func (r *running) prepareBacklogs(ctx context.Context, t *transition) error {
	t.next.drained = map[string]status.Account{}
	for _, c := range t.next.channels {
		if c == t.old.channel(c.Name) {
			t.next.drained[c.Name] = t.old.drained[c.Name]
		}
	}
	for _, c := range without(t.old.allChannels(), t.next.channels) {
		successor := t.successorOf(t.old.nameOf(c))
		if successor == "" || c.Traits().Shared { // a broker keeps those events, for whoever else reads them
			continue
		}
		t.next.backlogs = append(t.next.backlogs, backlog{c, successor})
		if t.old.channel(c.Name) == c {
			t.actions = append(t.actions, c.overfill) // the batches on their way to it must not hold up the others
			t.noteSinksOf(successor)
		}
	}
	return r.prepareStoredBacklogs(ctx, t)
}

// noteSinksOf says that a channel's sinks will restart, once they have drained its backlog.
func (t *transition) noteSinksOf(channel string) {
	for _, sink := range t.next.config.Sinks {
		if sink.Channel == channel {
			t.restartLater = append(t.restartLater, &sink.Component)
		}
	}
}

func (r *running) prepareStoredBacklogs(ctx context.Context, t *transition) error {
	for _, j := range r.unusedJournals(t.next.config, r.currentManifest()) {
		if !j.Backlog || r.isOpen(j.Dir) {
			continue
		}
		ch, err := r.openJournal(ctx, j.Dir, channelNamed(t.next.config, j.Channel))
		if err != nil {
			return err
		}
		t.closeOnDiscard(r, ch)
		t.next.backlogs = append(t.next.backlogs, backlog{ch, j.Channel})
		if events := ch.Backlog().Events; events > 0 {
			ch.Env.Log.Info("events that an earlier run has left are delivered first", "events", events, "dir", j.Dir)
		}
	}
	return nil
}

// watchBacklogs moves sinks on from each backlog that they have drained, until ctx ends.
func (r *running) watchBacklogs(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.backlogAdded:
		}
		for len(r.topology().backlogs) > 0 && sleep(ctx, backlogCheckEvery) {
			if slices.ContainsFunc(r.topology().backlogs, backlog.drained) {
				r.storage.Report("moving on from a backlog", r.updateBacklogs(ctx))
			}
		}
	}
}

// updateBacklogs drops the backlogs that are drained, and opens those that have been adopted.
func (r *running) updateBacklogs(ctx context.Context) error {
	r.changeMu.Lock()
	defer r.changeMu.Unlock()
	if r.changesEnded {
		return nil
	}
	t := &transition{old: r.topology()}
	t.next = t.old
	t.next.backlogs = nil
	t.next.groups = nil
	t.next.drained = maps.Clone(t.old.drained)
	for _, b := range t.old.backlogs {
		if !b.drained() {
			t.next.backlogs = append(t.next.backlogs, b)
			continue
		}
		account, _ := b.account()
		t.next.drained[b.successor] = sum(t.next.drained[b.successor], account)
	}
	if err := t.build(ctx, r.prepareStoredBacklogs, r.prepareGroups); err != nil {
		return err
	}
	r.apply(t)
	return nil
}
