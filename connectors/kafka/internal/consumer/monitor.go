package consumer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

// creationGrace is how long a topic may be missing before that is a fault. Brokers take a moment to create one.
const creationGrace = 3 * time.Second

// LagMonitor follows how far a whole group is behind a topic, without joining the group. It lets the brokers create
// the topic. It is safe for concurrent use.
type LagMonitor struct {
	subscription Subscription
	brokers      []string
	group        string
	client       *client.Client

	topicFound  chan struct{}
	lag         atomic.Int64
	unreachable atomic.Bool
	// requests asks Run for a new measurement.
	requests chan chan<- measurement
}

// measurement holds the offsets of each partition that the group has yet to commit. It is nil if measuring failed.
type measurement map[client.Partition]offsetRange

type offsetRange struct{ from, to int64 }

// NewLagMonitor returns a monitor that measures during [LagMonitor.Run].
func NewLagMonitor(cluster *client.Cluster, m *Membership, topic string) *LagMonitor {
	options := client.Options{Timeout: m.leaderTimeout(), CreateTopics: true, Isolation: m.isolation()}
	return &LagMonitor{
		subscription: Subscription{Topics: []string{topic}},
		brokers:      cluster.Brokers,
		group:        m.Group,
		client:       client.New(cluster, options),
		topicFound:   make(chan struct{}),
		requests:     make(chan chan<- measurement),
	}
}

// TopicFound is closed once the topic has been seen.
func (m *LagMonitor) TopicFound() <-chan struct{} { return m.topicFound }

// Lag returns the number of offsets that the group had yet to commit, when that was last measured.
func (m *LagMonitor) Lag() int64 { return m.lag.Load() }

// Unreachable reports whether the latest look for the topic failed.
func (m *LagMonitor) Unreachable() bool { return m.unreachable.Load() }

// Run measures until ctx ends. It reports only a topic that is out of reach: other faults are for those who write and
// read to report, if they meet them. Call it once.
func (m *LagMonitor) Run(ctx context.Context, health *Health) {
	defer m.client.Close()
	announceTopic := sync.OnceFunc(func() { close(m.topicFound) })
	interval := pipeline.Backoff{Min: 50 * time.Millisecond, Max: lagInterval}
	lastSeen := time.Now()
	var reply chan<- measurement
	for {
		var result measurement
		list, err := listTopics(ctx, m.client, &m.subscription)
		switch {
		case err != nil:
			err = fmt.Errorf("brokers %v: %w", m.brokers, err)
		case len(list.topics) > 0:
			announceTopic()
			lastSeen = time.Now()
			result = m.measure(ctx, list)
		case time.Since(lastSeen) > creationGrace:
			err = list.problem
		}
		m.unreachable.Store(err != nil)
		health.Report("monitor", err)
		if reply != nil {
			reply <- result
		}
		select {
		case reply = <-m.requests:
		case <-time.After(interval.Next()):
			reply = nil
		case <-ctx.Done():
			return
		}
	}
}

// measure updates the lag. If it fails, it keeps the last lag.
func (m *LagMonitor) measure(ctx context.Context, list topicList) measurement {
	leaders := list.leaders()
	// The commits come first, so that one past the end can only be of records that are gone.
	commits, err := m.client.Committed(ctx, m.group, slices.Collect(maps.Keys(leaders))...)
	if err != nil {
		return nil
	}
	oldest, err := m.client.ListOffsets(ctx, leaders, sarama.OffsetOldest)
	if err != nil {
		return nil
	}
	newest, err := m.client.ListOffsets(ctx, leaders, sarama.OffsetNewest)
	if err != nil {
		return nil
	}
	result := measurement{}
	var lag int64
	for p, commit := range commits {
		left := offsetRange{oldest[p], newest[p]}
		at, applies := positionOf(commit, p.Topic, list.topics[p.Topic].Identity)
		if applies && at.offset <= left.to {
			left.from = max(left.from, at.offset)
		}
		result[p] = left
		lag += max(0, left.to-left.from)
	}
	m.lag.Store(lag)
	return result
}

// nextMeasurement returns a measurement that starts after the call, or nil if it fails or ctx ends.
func (m *LagMonitor) nextMeasurement(ctx context.Context) measurement {
	reply := make(chan measurement, 1)
	select {
	case m.requests <- reply:
	case <-ctx.Done():
	}
	select {
	case result := <-reply:
		return result
	case <-ctx.Done():
		return nil
	}
}

// AwaitCommitted waits until the group has committed all that the topic holds at the call.
func (m *LagMonitor) AwaitCommitted(ctx context.Context) error {
	interval := pipeline.Backoff{Min: 10 * time.Millisecond, Max: drainInterval}
	var first measurement
	for {
		latest := m.nextMeasurement(ctx)
		if first == nil {
			first = latest
		}
		behind := latest == nil
		for p, left := range latest {
			behind = behind || left.from < min(left.to, first[p].to)
		}
		if !behind {
			return nil
		}
		if err := interval.Wait(ctx); err != nil {
			return err
		}
	}
}
