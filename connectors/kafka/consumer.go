package kafka

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

// stopTimeout bounds the last commit and leaving the group.
const stopTimeout = 5 * time.Second

// receiver is where a consumer's events go: the part of [pipeline.Intake] that it needs.
type receiver interface {
	BatchSize() pipeline.Size
	Origin(key string) stream
	Lose(events int, why string)
	Settle()
}

// stream tracks one assignment of a partition: the part of [pipeline.Origin] that a consumer needs.
type stream interface {
	ID() pipeline.ID
	Send(ctx context.Context, b *pipeline.Batch, next int64) error
	Skip(next int64)
	Next() int64
	Safe() int64
	Wait(ctx context.Context) error
	Forget()
}

// consumer reads topics as a member of a group, and commits the offsets that its receiver calls safe.
// Fill the first block of fields, then call run once.
type consumer struct {
	*cluster
	*membership
	*subscription
	*codec
	env pipeline.Env
	to  receiver
	// troubles may be left nil, unless other tasks report to it too.
	troubles *troubles

	// A connection serves one request at a time and joining a group can take long, so membership has its own client.
	member, reader *client
	fetcher        sarama.Consumer
	// reading ends when no more records are wanted. The membership lasts longer, for the last commit.
	reading context.Context
	// ends holds where each partition ended at the start, if a drain or start_at needs to know.
	ends map[partition]int64
	// progress wakes a drain, when a partition has been read to its end.
	progress chan struct{}

	sending    sync.RWMutex // shared by the claims that may still send
	committing sync.Mutex   // keeps commits in order

	mu     sync.Mutex
	claims map[partition]*claim
	topics map[string]sarama.Uuid
	// rejoin ends the session, so that the next one subscribes to the topics as they are then.
	rejoin context.CancelFunc
}

// run reads until ctx ends or a drain is done. It outlasts every fault of the brokers, and reports those as health.
func (c *consumer) run(ctx context.Context) error {
	group, err := c.connect()
	if err != nil {
		return err
	}
	defer c.member.close()
	defer c.reader.close()
	c.claims, c.progress = map[partition]*claim{}, make(chan struct{}, 1)
	c.topics, c.rejoin = map[string]sarama.Uuid{}, func() {}

	var stopReading context.CancelFunc
	c.reading, stopReading = context.WithCancel(ctx)
	defer stopReading()
	if c.troubles == nil {
		c.troubles = newTroubles(c.reading, c.env.Health, "reading from Kafka")
	}
	belonging, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer leave()

	var tasks sync.WaitGroup
	tasks.Go(func() {
		if !c.retry(c.reading, "start", c.survey) {
			return
		}
		tasks.Go(func() { c.belong(belonging, group) })
		tasks.Go(func() { every(belonging, c.CommitInterval, c.commitOnTick) })
		tasks.Go(func() { every(c.reading, c.RefreshInterval, c.refreshTopics) })
		tasks.Go(func() { every(c.reading, lagInterval, c.measureLag) })
		if c.env.Drain {
			c.awaitDrained()
			stopReading()
		}
	})

	<-c.reading.Done()
	c.reader.hangUp()
	c.sending.Lock()
	c.to.Settle()
	c.sending.Unlock()
	defer time.AfterFunc(stopTimeout, c.member.hangUp).Stop()
	if err = c.commitLast(); err != nil {
		c.env.Log.Error("the last offsets are not committed; those events will be read again", "error", err)
	}
	leave()
	_ = group.Close() // if leaving fails, the group notices after the session timeout
	c.member.hangUp()
	tasks.Wait()
	return err
}

func (c *consumer) connect() (group sarama.ConsumerGroup, err error) {
	if c.member, err = c.newClient(c.tuneMember); err != nil {
		return nil, err
	}
	if c.reader, err = c.newClient(c.tuneReader); err != nil {
		c.member.close()
		return nil, err
	}
	if c.fetcher, err = sarama.NewConsumerFromClient(c.reader.Client); err == nil {
		group, err = sarama.NewConsumerGroupFromClient(c.Group, c.member.Client)
	}
	if err != nil {
		c.member.close()
		c.reader.close()
	}
	return group, err
}

// survey finds the topics, and notes where they end.
func (c *consumer) survey() error {
	found, err := c.findTopics()
	if err == nil && (c.env.Drain || c.StartAt == "latest") {
		c.ends, err = c.reader.offsets(found.partitions, sarama.OffsetNewest)
	}
	return err
}

func (c *consumer) refreshTopics() {
	_, err := c.findTopics()
	c.troubles.report("topics", err)
}

func (c *consumer) findTopics() (catalog, error) {
	found, err := c.find(c.reader)
	if err != nil {
		return found, err
	}
	c.env.Health.Report("finding the topics", found.problem)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !maps.Equal(c.topics, found.ids) {
		c.topics = found.ids
		c.rejoin()
	}
	return found, nil
}

// retry calls try until it succeeds, and reports whether that was before ctx ended.
func (c *consumer) retry(ctx context.Context, task any, try func() error) bool {
	defer c.troubles.report(task, nil)
	backoff := pipeline.Backoff{Max: maxRetryDelay}
	for {
		err := try()
		if err == nil {
			return true
		}
		c.troubles.report(task, fmt.Errorf("brokers %v: %w", c.Brokers, err))
		if backoff.Wait(ctx) != nil {
			return false
		}
	}
}

const maxRetryDelay = 2 * time.Second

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
