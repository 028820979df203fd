// Package consumer reads Kafka topics as a member of a consumer group, for the source and the channel. It hands the
// records to a [Receiver] as events, and commits an offset once the receiver calls the events before it safe.
//
// Of sarama it uses only the protocol and the assignor, because sarama's own consumer hides leader epochs. Those show
// when a partition has lost records that were read.
//
// [Run] owns these goroutines, and returns after they have ended:
//   - The member joins the group and sends heartbeats (member.go, join.go).
//   - The member starts one for each partition that it is assigned. That finds where to start (seek.go, truncation.go)
//     and with what filter state (state.go), and sends the records to the receiver (reader.go, read.go).
//   - The fetcher has up to two for each leader, which join the fetches of many partitions into one request (fetcher.go).
//   - Three run on timers: they commit offsets (commit.go), look for new topics (topics.go) and measure the lag (lag.go).
//   - During a commit, one for each partition stores its filter state.
//   - One starts the member and the timers once the brokers answer, and then waits for the end of a drain (drain.go).
//
// To stop, Run ends the reading, lets the receiver settle, commits for the last time, and then leaves the group.
//
// A [LagMonitor] measures a group's lag without joining it. It runs on its caller's goroutine.
package consumer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/changelog"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// stopTimeout bounds the last commit and leaving the group.
	stopTimeout   = 5 * time.Second
	maxRetryDelay = 2 * time.Second
)

// Receiver is where a consumer's events go. It is the part of [pipeline.Intake] that a consumer needs.
type Receiver interface {
	BatchSize() pipeline.Size
	Origin(key string) Origin
	Lose(events int, why string)
	Settle()
}

// Origin takes the events of one partition, and tracks which are safe. It is the part of [pipeline.Origin] that a
// consumer needs.
type Origin interface {
	ID() pipeline.ID
	Send(ctx context.Context, b *pipeline.Batch, next int64) error
	Skip(next int64)
	Next() int64
	Safe() int64
	Wait(ctx context.Context) error
	Forget()
}

// Config is what a consumer is made from.
type Config struct {
	Cluster *client.Cluster
	Membership
	Subscription
	Codec    *codec.Codec
	Receiver Receiver
	Env      pipeline.Env
	// Health may be left nil, unless other tasks report to it too.
	Health *Health
}

// consumer is what the goroutines of a [Run] share.
type consumer struct {
	Config

	// groupClient makes the member's requests. Its timeout is shorter than dataClient's, so as to act within a session.
	groupClient *client.Client
	dataClient  *client.Client
	fetcher     *fetcher
	metadata    metadataCache
	// states and its client are nil unless the consumer carries filter state.
	states      *changelog.Store
	stateClient *client.Client
	// commitDue asks for a commit before the interval is over.
	commitDue chan struct{}
	// sweepAfter is when old state may be deleted again. committing guards it.
	sweepAfter time.Time
	// reading ends when no more records are wanted. The membership lasts longer, for the last commit.
	reading context.Context
	// reachedEnd wakes a drain, when a partition has been read to its end.
	reachedEnd chan struct{}
	// topicsChanged makes the member join again.
	topicsChanged chan struct{}
	// joinedAs is nil while the consumer is not in the group.
	joinedAs atomic.Pointer[memberIdentity]
	// plannedCounts holds the number of partitions of each topic that this member assigned, if it leads the group.
	plannedCounts atomic.Pointer[map[string]int]

	// The locks are taken in this order.
	sending    sync.RWMutex // shared by the readers that may still send
	committing sync.Mutex   // keeps commits in order
	mu         sync.Mutex   // guards the rest

	// readers holds the readers that know where to start, and released how each partition's previous reader ended.
	readers  map[client.Partition]*reader
	released map[client.Partition]release
	// assigned holds the partitions that the latest join gave this member.
	assigned map[client.Partition]bool
	// topics holds the subscribed topics that exist.
	topics map[string]client.TopicMetadata
	// initialTopics holds the topics as they were at the start, and initialEnds where their partitions ended.
	// Both are nil unless a drain or start_at needs them.
	initialTopics map[string]client.TopicMetadata
	initialEnds   map[client.Partition]int64
}

// Run reads until ctx ends or a drain is done. It outlasts every fault of the brokers, and reports those as health.
// It fails only if the last commit does.
func Run(ctx context.Context, config Config) error {
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	c := newConsumer(reading, config)
	defer c.close()
	// untilTimeout ends stopTimeout after the reading does, and inGroup after the last commit.
	untilTimeout, timeOut := context.WithCancel(context.WithoutCancel(ctx))
	defer timeOut()
	inGroup, leaveGroup := context.WithCancel(untilTimeout)
	defer leaveGroup()

	var tasks sync.WaitGroup
	tasks.Go(func() {
		if !c.retry(reading, "start", c.findInitialState) {
			return
		}
		lastEnds := map[client.Partition]int64{}
		tasks.Go(func() { newMember(c).run(inGroup, untilTimeout) })
		tasks.Go(func() { c.keepCommitting(inGroup) })
		tasks.Go(func() { every(reading, c.RefreshInterval, c.refreshTopics) })
		tasks.Go(func() { every(reading, lagInterval, func() { c.measureLag(lastEnds) }) })
		if c.Env.Drain {
			c.awaitDrained()
			stopReading()
		}
	})

	<-reading.Done()
	c.sending.Lock()
	c.Receiver.Settle()
	c.sending.Unlock()
	timer := time.AfterFunc(stopTimeout, timeOut)
	defer timer.Stop()
	err := c.commitLast(untilTimeout)
	if err != nil {
		c.Env.Log.Error("the last offsets are not committed; those events will be read again", "error", err)
	}
	leaveGroup()
	tasks.Wait()
	return err
}

func newConsumer(reading context.Context, config Config) *consumer {
	if config.Health == nil {
		config.Health = NewHealth(reading, config.Env.Health, "reading from Kafka")
	}
	dataClient := client.New(config.Cluster, client.Options{Timeout: config.leaderTimeout(), Isolation: config.isolation()})
	c := &consumer{
		Config:        config,
		groupClient:   client.New(config.Cluster, client.Options{Timeout: config.coordinatorTimeout()}),
		dataClient:    dataClient,
		fetcher:       newFetcher(reading, dataClient, config.isolation()),
		reading:       reading,
		reachedEnd:    make(chan struct{}, 1),
		topicsChanged: make(chan struct{}, 1),
		commitDue:     make(chan struct{}, 1),
		readers:       map[client.Partition]*reader{},
		released:      map[client.Partition]release{},
	}
	if c.stateTopic != "" {
		c.states = c.newStateStore()
	}
	return c
}

// close must follow the end of the reading.
func (c *consumer) close() {
	c.fetcher.workers.Wait()
	c.dataClient.Close()
	c.groupClient.Close()
	if c.stateClient != nil {
		c.stateClient.Close()
	}
}

func (c *consumer) activeReaders() []*reader {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.readers))
}

// retry calls try until it succeeds, and reports whether that was before ctx ended.
func (c *consumer) retry(ctx context.Context, task any, try func() error) bool {
	defer c.Health.Report(task, nil)
	backoff := pipeline.Backoff{Max: maxRetryDelay}
	for {
		err := try()
		if err == nil {
			return true
		}
		c.reportFault(task, err)
		if backoff.Wait(ctx) != nil {
			return false
		}
	}
}

func (c *consumer) reportFault(task any, err error) {
	c.Health.Report(task, fmt.Errorf("brokers %v: %w", c.Cluster.Brokers, err))
}

// notify leaves a signal in a channel that has room for one.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// every calls do at an interval, until ctx ends.
func every(ctx context.Context, interval time.Duration, do func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			do()
		}
	}
}
