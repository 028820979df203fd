package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// revokeWait is how long a partition that is taken away may wait for its events to become safe.
	revokeWait = 3 * time.Second
	// steadyAfter is how long a session must last to count as working.
	steadyAfter = time.Second
)

func (c *consumer) tuneMember(config *sarama.Config) {
	group := &config.Consumer.Group
	group.InstanceId = c.InstanceID
	group.Session.Timeout = c.SessionTimeout
	group.Heartbeat.Interval = min(c.SessionTimeout/10, time.Second)
	group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{sarama.NewBalanceStrategyCooperativeSticky()}
	group.Rebalance.Timeout = max(c.SessionTimeout, time.Minute)
	group.Rebalance.Retry.Backoff = 250 * time.Millisecond
	config.Net.ReadTimeout = group.Rebalance.Timeout + 5*time.Second // a join is answered when all have joined
	config.Metadata.RefreshFrequency = c.RefreshInterval
	config.Metadata.Retry.Max = 3
	config.Consumer.Offsets.AutoCommit.Enable = false
	config.Consumer.Return.Errors = true
}

// belong keeps the consumer in its group, session after session, until ctx ends.
func (c *consumer) belong(ctx context.Context, group sarama.ConsumerGroup) {
	report := func(err error) { c.troubles.report("group", fmt.Errorf("group %s: %w", c.Group, err)) }
	var errs sync.WaitGroup
	defer errs.Wait()
	errs.Go(func() {
		for err := range group.Errors() {
			report(err)
		}
	})
	backoff := pipeline.Backoff{Max: maxRetryDelay}
	for c.reading.Err() == nil {
		subscribed, rejoin := context.WithCancel(ctx)
		c.mu.Lock()
		topics := slices.Sorted(maps.Keys(c.topics))
		c.rejoin = rejoin
		c.mu.Unlock()
		if len(topics) == 0 {
			c.troubles.report("group", nil)
			<-subscribed.Done()
			continue
		}
		err := group.Consume(subscribed, topics, &session{consumer: c, group: group, backoff: &backoff})
		if subscribed.Err() == nil {
			if err != nil {
				report(err)
			}
			_ = backoff.Wait(subscribed)
		}
		rejoin()
	}
}

// session is one unbroken stay in the group, during which partitions come and go.
type session struct {
	*consumer
	group   sarama.ConsumerGroup
	backoff *pipeline.Backoff
	watcher sync.WaitGroup
}

// Setup arranges that the group counts as well for as long as the session lasts.
func (s *session) Setup(stay sarama.ConsumerGroupSession) error {
	s.watcher.Go(func() {
		every(stay.Context(), steadyAfter, func() {
			s.troubles.report("group", nil)
			s.backoff.Reset()
		})
	})
	return nil
}

func (s *session) Cleanup(sarama.ConsumerGroupSession) error {
	s.watcher.Wait()
	return nil
}

// ConsumeClaim reads a partition for as long as it is assigned.
//
// The reader that sarama provides is paused, and serves only to tell when that ends: its news would otherwise queue
// behind records that a full channel holds back. It also skips offsets that are out of range without a word.
func (s *session) ConsumeClaim(stay sarama.ConsumerGroupSession, assigned sarama.ConsumerGroupClaim) error {
	p := partition{assigned.Topic(), assigned.Partition()}
	s.group.Pause(map[string][]int32{p.topic: {p.index}})
	owning, disown := context.WithCancel(stay.Context())
	defer disown()
	go func() {
		defer disown()
		for range assigned.Messages() { //nolint:revive // only its closing matters
		}
	}()

	cl := &claim{consumer: s.consumer, partition: p, stay: stay}
	err := cl.read(owning)
	if err == nil {
		<-owning.Done()
	}
	if cl.origin != nil {
		cl.release()
	}
	return err
}

// release gives the partition's events a moment to become safe, commits, and lets go.
func (cl *claim) release() {
	if cl.reading.Err() == nil {
		ctx, cancel := context.WithTimeout(cl.reading, revokeWait)
		defer cancel()
		_ = cl.origin.Wait(ctx) // the next owner reads the rest again
		if err := cl.commit(); err != nil {
			cl.env.Log.Debug("a partition was given up without a last commit", "partition", cl.partition, "error", err)
		}
	}
	cl.committing.Lock() // no commit for it may be under way once the next owner starts
	defer cl.committing.Unlock()
	cl.mu.Lock()
	defer cl.mu.Unlock()
	delete(cl.claims, cl.partition)
	cl.origin.Forget()
}

func (c *consumer) held() []*claim {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.claims))
}
