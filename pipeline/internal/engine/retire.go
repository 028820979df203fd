package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// departure is a component that a reload has removed, while it finishes.
type departure struct {
	label string
	share func() status.Account // of the total
	done  chan struct{}
}

// retire stops what old has and next lacks, and returns the names that are gone. The caller holds mu.
func (r *running) retire(old, next parts) (removed []string) {
	depart := func(st *stage.Stage, share func() status.Account, finish func()) {
		d := &departure{st.Label(), share, make(chan struct{})}
		r.leaving = append(r.leaving, d)
		r.retirements.Go(func() {
			defer close(d.done)
			finish()
			r.findStranded()
			r.mu.Lock()
			defer r.mu.Unlock()
			r.leaving = without(r.leaving, []*departure{d})
			r.departed = sum(r.departed, share())
		})
	}

	for _, s := range without(old.sources, next.sources) {
		for _, name := range s.Source().Channels {
			old.channel(name).irreplaceable.Store(true)
		}
		if next.source(s.Name) == nil {
			removed = append(removed, s.Label())
		}
		depart(s.Stage, s.share, func() { r.retireSource(s) })
	}
	for _, c := range old.channels {
		if next.channel(c.Name) == nil {
			removed = append(removed, c.Label())
		}
	}
	for _, c := range without(old.allChannels(), next.allChannels()) {
		name := old.nameOf(c)
		depart(c.Stage, c.share, func() { r.retireChannel(c, name, old.groupsOf(c), sourceNames(old.config, name)) })
	}
	for _, g := range without(old.groups, next.groups) {
		if slices.ContainsFunc(next.allChannels(), func(c *channel) bool { return c.Channel == g.Channel }) { // or else it first drains its channel
			g.task.stop()
		}
		r.retirements.Go(func() { r.warn(g.task.wait()) })
		for _, m := range g.Members {
			if successor, _ := next.sink(m.Name); successor == nil {
				removed = append(removed, m.Label())
				depart(m.Stage, func() status.Account { return sinkShare(m.Stage) }, func() { <-g.task.done })
			}
		}
	}
	return removed
}

func without[T comparable](all, these []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return slices.Contains(these, x) })
}

// awaitDeparture waits for a namesake of c that an earlier reload removed, since the two would share their state.
func (r *running) awaitDeparture(ctx context.Context, c *config.Component) error {
	r.mu.Lock()
	d := first(r.leaving, func(d *departure) bool { return d.label == c.Label() })
	r.mu.Unlock()
	if d == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.shutdownTimeout()+sourceGrace)
	defer cancel()
	select {
	case <-d.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%s: the one that an earlier reload removed is still finishing; reload again later", c)
	}
}

// retireSource stores what the source has read, however long its channels take.
func (r *running) retireSource(s *source) {
	defer close(s.retired)
	if !s.reader.hasSuccessor {
		s.reader.stop()
	}
	s.finish()
	grace, cancel := context.WithTimeout(context.Background(), r.shutdownTimeout()+sourceGrace)
	defer cancel()
	r.warn(s.reader.waitUntil(grace))
	patience, giveUp := context.WithTimeout(r.abort, r.shutdownTimeout())
	defer giveUp()
	s.Settle(patience) // so that the positions that it saves are the last ones
	r.warn(s.Close())
	s.WithdrawBookmarks()
}

// retireChannel lets its sinks drain a channel that has no successor, for as long as they make progress. What is left
// then stays on disk, or becomes dead letters.
func (r *running) retireChannel(c *channel, name string, groups []*group, sources string) {
	defer r.releaseDirs(c)
	c.overfill()
	patience, cancel := context.WithTimeout(r.abort, r.shutdownTimeout())
	defer cancel()
	c.awaitWriters(patience)
	c.Refuse()
	c.awaitWriters(context.Background())
	traits := c.Traits()
	if len(groups) > 0 && !traits.Shared {
		r.drainWhileMoving(c)
	}
	for _, g := range groups {
		g.task.stop()
	}
	for _, g := range groups {
		<-g.task.done
	}

	left := c.Backlog().Events
	switch {
	case left == 0:
	case traits.Shared:
		c.Env.Log.Warn("the channel was removed before it was drained; its events stay with the broker", "events", left)
	case traits.KeptOnClose:
		c.Env.Log.Warn("the channel was removed before it was drained; its events stay on disk", "events", left)
	default:
		c.Env.Log.Warn("the channel was removed before it was drained; its events become dead letters", "events", left)
		r.warn(r.evict(c, sources))
	}
	r.warn(r.closeChannel(c, name))
	if left == 0 && c.journals != nil {
		r.warn(r.deleteDrained(c))
	}
}

// drainWhileMoving waits until a channel is empty, or its sinks have taken nothing for the shutdown timeout.
func (r *running) drainWhileMoving(c *channel) {
	for {
		before := c.Out.Load()
		patience, cancel := context.WithTimeout(r.abort, r.shutdownTimeout())
		err := c.Drain(patience)
		cancel()
		if err == nil || r.abort.Err() != nil || c.Out.Load() == before {
			return
		}
	}
}

// deleteDrained deletes the journals of a channel that has closed, unless they still have bookmarks that matter.
func (r *running) deleteDrained(c *channel) error {
	if stored, ok := c.Channel.Channel.(channels.Stored); ok && unfinishedIn(stored.Ledger(), manifest.Manifest{}) != nil {
		return nil
	}
	for _, s := range r.now().sources {
		if err := s.SavePositions(); err != nil {
			return err
		}
	}
	return r.deleteJournals(c.journals)
}

// deleteJournals also removes the directories that this empties, but not one that the user chose.
func (a *Agent) deleteJournals(dirs []string) error {
	for _, dir := range dirs {
		if err := journal.Delete(dir); err != nil {
			return err
		}
		if strings.HasPrefix(dir, a.channelsDir()+string(filepath.Separator)) {
			_ = os.Remove(dir) // fails if it holds anything else
		}
	}
	return nil
}

func (c *channel) awaitWriters(ctx context.Context) {
	for backoff := (pipeline.Backoff{Min: time.Millisecond, Max: 100 * time.Millisecond}); c.Writers.Load() > 0 && backoff.Wait(ctx) == nil; {
		continue
	}
}

// evict moves a channel's events to the dead letters.
func (r *running) evict(c *channel, sources string) error {
	for c.Backlog().Events > 0 {
		take, err := c.Take(r.abort, replayBatch)
		if err != nil {
			return err
		}
		var letters deadletter.Letters
		for e := range take.Batch().All() {
			letters.Add(stage.Removed(e, e.Index()), sources, c.Stage, nil)
		}
		if err := r.dead.PutAndWait(r.abort, letters, deadletter.PutOptions{Drains: c.Name}); err != nil {
			take.Rollback()
			return err
		}
		c.DeadLettered.Add(int64(letters.Len()))
		take.Commit(nil)
	}
	return nil
}
