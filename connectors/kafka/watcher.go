package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

// creationGrace is how long a topic may be missing before that is a fault. Brokers take a moment to create one.
const creationGrace = 3 * time.Second

// watcher follows how far a channel's group is behind its topic, without joining it.
type watcher struct {
	subscription
	brokers []string
	group   string
	client  *client

	// found is closed once the topic has been seen.
	found   chan struct{}
	lag     atomic.Int64
	failing atomic.Bool
	// asks takes requests for a new measurement. The answer is nil if that failed.
	asks chan chan map[partition]extent
}

// extent is the offsets of a partition that the group has yet to commit.
type extent struct{ from, to int64 }

func newWatcher(c *cluster, m *membership, topic string) *watcher {
	client := c.newClient(m.readTimeout())
	client.creates = true
	client.isolation = m.isolation()
	return &watcher{
		subscription: subscription{Topics: []string{topic}}, brokers: c.Brokers, group: m.Group, client: client,
		found: make(chan struct{}), asks: make(chan chan map[partition]extent),
	}
}

// run measures until ctx ends. It reports only a topic that is out of reach: other faults are for puts and takes
// to report, if they meet them.
func (w *watcher) run(ctx context.Context, troubles *troubles) {
	defer w.client.close()
	announce := sync.OnceFunc(func() { close(w.found) })
	pace := pipeline.Backoff{Min: 50 * time.Millisecond, Max: lagInterval}
	var answer chan map[partition]extent
	for seen := time.Now(); ; {
		var extents map[partition]extent
		found, err := w.find(ctx, w.client)
		switch {
		case err != nil:
			err = fmt.Errorf("brokers %v: %w", w.brokers, err)
		case len(found.topics) > 0:
			announce()
			seen = time.Now()
			extents = w.measure(ctx, found)
		case time.Since(seen) > creationGrace:
			err = found.problem
		}
		w.failing.Store(err != nil)
		troubles.report("watch", err)
		if answer != nil {
			answer <- extents
		}
		select {
		case answer = <-w.asks:
		case <-time.After(pace.Next()):
			answer = nil
		case <-ctx.Done():
			return
		}
	}
}

// measure updates the lag, or returns nil and leaves the last one standing.
func (w *watcher) measure(ctx context.Context, found catalog) map[partition]extent {
	leaders := found.leaders()
	// The commits come first, so that one past the end can only be of records that are gone.
	commits, err := w.client.committed(ctx, w.group, slices.Collect(maps.Keys(leaders))...)
	if err != nil {
		return nil
	}
	oldest, err := w.client.offsets(ctx, leaders, sarama.OffsetOldest)
	if err != nil {
		return nil
	}
	newest, err := w.client.offsets(ctx, leaders, sarama.OffsetNewest)
	if err != nil {
		return nil
	}
	extents, lag := map[partition]extent{}, int64(0)
	for p, commit := range commits {
		e := extent{oldest[p], newest[p]}
		if at, applies := commit.position(p.topic, found.topics[p.topic].logID); applies && at.offset <= e.to {
			e.from = max(e.from, at.offset)
		}
		extents[p], lag = e, lag+max(0, e.to-e.from)
	}
	w.lag.Store(lag)
	return extents
}

// ask returns a measurement that starts after the call, or nil if it fails or ctx ends.
func (w *watcher) ask(ctx context.Context) map[partition]extent {
	answer := make(chan map[partition]extent, 1)
	select {
	case w.asks <- answer:
	case <-ctx.Done():
	}
	select {
	case extents := <-answer:
		return extents
	case <-ctx.Done():
		return nil
	}
}

// drain waits until the group has committed what the first measurement finds.
func (w *watcher) drain(ctx context.Context) error {
	var goal map[partition]extent
	for pace := (pipeline.Backoff{Min: 10 * time.Millisecond, Max: drainInterval}); ; {
		now := w.ask(ctx)
		if goal == nil {
			goal = now
		}
		behind := now == nil
		for p, e := range now {
			behind = behind || e.from < min(e.to, goal[p].to)
		}
		if !behind {
			return nil
		}
		if err := pace.Wait(ctx); err != nil {
			return err
		}
	}
}
