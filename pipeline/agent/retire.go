package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// departure is a component that a reload has removed, while it finishes.
type departure struct {
	label string
	share func() Account // of the total
	done  chan struct{}
}

// retire stops what old has and next lacks, and returns the names that are gone. The caller holds mu.
func (r *running) retire(old, next parts) (removed []string) {
	depart := func(st *stage.Stage, gone bool, share func() Account, finish func()) {
		d := &departure{st.Label(), share, make(chan struct{})}
		if r.leaving = append(r.leaving, d); gone {
			removed = append(removed, d.label)
		}
		r.retirements.Go(func() {
			defer close(d.done)
			finish()
			r.mu.Lock()
			defer r.mu.Unlock()
			r.leaving, r.departed = slices.DeleteFunc(r.leaving, func(other *departure) bool { return other == d }), r.departed.plus(share())
		})
	}

	for _, s := range without(old.sources, next.sources) {
		for _, name := range s.Source().Channels {
			old.channel(name).irreplaceable.Store(true)
		}
		depart(s.Stage, next.source(s.Name) == nil, s.share, func() { r.retireSource(s) })
	}
	for _, c := range without(old.channels, next.channels) {
		sources := sourceNames(old.config, c.Name)
		depart(c.Stage, next.channel(c.Name) == nil, c.share, func() { r.retireChannel(c, old.groupsOf(c), sources) })
	}
	for _, g := range without(old.groups, next.groups) {
		if c := next.channel(g.Channel.Name); c != nil && c.Channel == g.Channel { // or else it first drains its channel
			g.task.stop()
		}
		r.retirements.Go(func() { r.warn(g.task.wait()) })
		for _, m := range g.Members {
			if heir, _ := next.sink(m.Name); heir == nil {
				depart(m.Stage, true, func() Account { return sinkShare(m.Stage) }, func() { <-g.task.done })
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
	s.reader.stop()
	s.finish()
	grace, cancel := context.WithTimeout(context.Background(), r.shutdownTimeout()+sourceGrace)
	defer cancel()
	r.warn(s.reader.waitUntil(grace))
	patience, giveUp := context.WithTimeout(r.abort, r.shutdownTimeout())
	defer giveUp()
	s.Settle(patience) // so that the positions that it saves are the last ones
	r.warn(s.Close())
}

// retireChannel lets its sinks drain a channel until the shutdown timeout. What is left then stays on disk, or
// becomes dead letters.
func (r *running) retireChannel(c *channel, groups []*group, sources string) {
	patience, cancel := context.WithTimeout(r.abort, r.shutdownTimeout())
	defer cancel()
	c.awaitWriters(patience)
	traits := c.Traits()
	if len(groups) > 0 && !traits.Shared {
		_ = c.Drain(patience)
	}
	c.Refuse()
	c.awaitWriters(context.Background())
	for _, g := range groups {
		g.task.stop()
	}
	for _, g := range groups {
		<-g.task.done
	}

	if left := c.Backlog().Events; left > 0 && !traits.KeptOnClose {
		c.Env.Log.Warn("the channel was removed before it was drained; its events become dead letters", "events", left)
		r.warn(r.evict(c, sources))
	} else if left > 0 && !traits.Shared {
		c.Env.Log.Warn("the channel was removed before it was drained; its events stay on disk until it is put back", "events", left)
	}
	r.warn(c.close())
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
			letters.Add(stage.Removed(e, e.Index()), sources, c.Stage)
		}
		if err := r.dead.PutAndWait(r.abort, letters, c.Channel); err != nil {
			take.Rollback()
			return err
		}
		c.DeadLettered.Add(int64(letters.Len()))
		take.Commit(nil)
	}
	return nil
}
