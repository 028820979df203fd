package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// removal is a component that a reload has removed, while it finishes.
type removal struct {
	label string
	share func() status.Account // of the total
	done  chan struct{}
}

// removeUnused stops what old has and next lacks, and returns the names that are gone. The caller holds mu.
func (r *running) removeUnused(old, next topology) (removed []string) {
	inBackground := func(st *stage.Stage, share func() status.Account, finish func()) {
		this := &removal{label: st.Label(), share: share, done: make(chan struct{})}
		r.removals = append(r.removals, this)
		r.removing.Go(func() {
			defer close(this.done)
			finish()
			r.findStranded()
			r.mu.Lock()
			defer r.mu.Unlock()
			r.removals = without(r.removals, []*removal{this})
			r.removedTotal = sum(r.removedTotal, share())
		})
	}

	for _, s := range without(old.sources, next.sources) {
		for _, name := range s.Source().Channels {
			old.channel(name).mustSave.Store(true)
		}
		if next.source(s.Name) == nil {
			removed = append(removed, s.Label())
		}
		inBackground(s.Stage, s.share, func() { r.removeSource(s) })
	}
	for _, c := range old.channels {
		if next.channel(c.Name) == nil {
			removed = append(removed, c.Label())
		}
	}
	for _, c := range without(old.allChannels(), next.allChannels()) {
		name := old.nameOf(c)
		inBackground(c.Stage, c.share, func() { r.removeChannel(c, name, old.groupsOf(c), sourceNames(old.config, name)) })
	}
	for _, g := range without(old.groups, next.groups) {
		channelStays := slices.ContainsFunc(next.allChannels(), func(c *channel) bool { return c.Channel == g.Channel })
		if channelStays { // or else the group first drains it, and removeChannel stops the group
			g.task.stop()
		}
		r.removing.Go(func() { r.logStopError(g.task.wait()) })
		for _, m := range g.Members {
			if successor, _ := next.sink(m.Name); successor == nil {
				removed = append(removed, m.Label())
				inBackground(m.Stage, func() status.Account { return sinkShare(m.Stage) }, func() { <-g.task.done })
			}
		}
	}
	return removed
}

// awaitRemoval waits for a namesake of c that an earlier reload removed, since the two would share their state.
func (r *running) awaitRemoval(ctx context.Context, c *config.Component) error {
	r.mu.Lock()
	earlier := first(r.removals, func(other *removal) bool { return other.label == c.Label() })
	r.mu.Unlock()
	if earlier == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.shutdownTimeout()+sourceGrace)
	defer cancel()
	select {
	case <-earlier.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%s: the one that an earlier reload removed is still finishing; reload again later", c)
	}
}

// removeSource stores what the source has read, however long its channels take.
func (r *running) removeSource(s *source) {
	defer close(s.removed)
	if !s.reader.hasSuccessor {
		s.reader.stop()
	}
	r.finishSource(s)
	deadline := time.Now().Add(r.shutdownTimeout() + sourceGrace)
	r.logStopError(s.reader.waitUntil(deadline))
	ctx, cancel := context.WithTimeout(r.shutdownExpired, r.shutdownTimeout())
	defer cancel()
	s.Settle(ctx) // so that the positions that it saves are the last ones
	r.logStopError(s.Close())
	s.WithdrawBookmarks()
}

// removeChannel lets its sinks drain a channel that has no successor, for as long as they make progress. What is left
// then stays on disk, or becomes dead letters.
func (r *running) removeChannel(c *channel, name string, groups []*group, sources string) {
	defer r.releaseDirs(c)
	c.overfill()
	ctx, cancel := context.WithTimeout(r.shutdownExpired, r.shutdownTimeout())
	defer cancel()
	c.awaitWriters(ctx)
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
		r.logStopError(r.deadLetterAll(c, sources))
	}
	r.logStopError(r.closeChannel(c, name))
	if left == 0 && c.journals != nil {
		r.logStopError(r.deleteDrained(c))
	}
}

// drainWhileMoving waits until a channel is empty, or its sinks have taken nothing for the shutdown timeout.
func (r *running) drainWhileMoving(c *channel) {
	for {
		before := c.Out.Load()
		ctx, cancel := context.WithTimeout(r.shutdownExpired, r.shutdownTimeout())
		err := c.Drain(ctx)
		cancel()
		if err == nil || r.shutdownExpired.Err() != nil || c.Out.Load() == before {
			return
		}
	}
}

// deleteDrained deletes the journals of a channel that has closed, unless they still have bookmarks that matter.
func (r *running) deleteDrained(c *channel) error {
	if stored, ok := c.Channel.Channel.(channels.Stored); ok && unfinishedIn(stored.Ledger(), manifest.Manifest{}) != nil {
		return nil
	}
	for _, s := range r.topology().sources {
		if err := s.SavePositions(); err != nil {
			return err
		}
	}
	return r.deleteJournals(c.journals)
}

func (c *channel) awaitWriters(ctx context.Context) {
	backoff := pipeline.Backoff{Min: time.Millisecond, Max: 100 * time.Millisecond}
	for c.Writers.Load() > 0 {
		if backoff.Wait(ctx) != nil {
			return
		}
	}
}

// deadLetterAll moves a channel's events to the dead letters.
func (r *running) deadLetterAll(c *channel, sources string) error {
	for c.Backlog().Events > 0 {
		take, err := c.Take(r.shutdownExpired, replayBatch)
		if err != nil {
			return err
		}
		var letters deadletter.Letters
		for e := range take.Batch().All() {
			letters.Add(stage.Removed(e, e.Index()), sources, c.Stage, nil)
		}
		if err := r.dead.PutAndWait(r.shutdownExpired, letters, deadletter.PutOptions{Drains: c.Name}); err != nil {
			take.Rollback()
			return err
		}
		c.DeadLettered.Add(int64(letters.Len()))
		take.Commit(nil)
	}
	return nil
}

// logStopError logs the error of something that a reload has stopped.
func (r *running) logStopError(err error) {
	if err != nil {
		r.options.Log.Error("a component that a reload changed did not stop cleanly", "error", err)
	}
}
