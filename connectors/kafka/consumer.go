package kafka

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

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

	// control talks to the group's coordinator, and has less patience than reader, so as to act within a session.
	control, reader *client
	fetcher         *fetcher
	layouts         layouts
	// reading ends when no more records are wanted. The membership lasts longer, for the last commit.
	reading context.Context
	// progress wakes a drain, when a partition has been read to its end.
	progress chan struct{}
	// topicsChanged makes the member join again.
	topicsChanged chan struct{}
	// joinedAs is nil while the consumer is not in the group.
	joinedAs atomic.Pointer[identity]
	// planned holds the number of partitions of each topic that this member shared out, if it leads the group.
	planned atomic.Pointer[map[string]int]

	// The locks are taken in this order.
	sending    sync.RWMutex // shared by the claims that may still send
	committing sync.Mutex   // keeps commits in order
	mu         sync.Mutex   // guards the rest

	claims   map[partition]*claim
	released map[partition]release
	topics   map[string]layout
	// atStart holds the topics as they were at the start, and ends where their partitions ended, if a drain or
	// start_at needs to know.
	atStart map[string]layout
	ends    map[partition]int64
}

// run reads until ctx ends or a drain is done. It outlasts every fault of the brokers, and reports those as health.
func (c *consumer) run(ctx context.Context) error {
	var stopReading context.CancelFunc
	c.reading, stopReading = context.WithCancel(ctx)
	defer stopReading()
	c.prepare()
	defer c.control.close()
	defer c.reader.close()
	defer c.fetcher.workers.Wait()
	stopping, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	belonging, leave := context.WithCancel(stopping)
	defer leave()

	var tasks sync.WaitGroup
	tasks.Go(func() {
		if !c.retry(c.reading, "start", c.survey) {
			return
		}
		ends := map[partition]int64{}
		tasks.Go(func() { c.belong(belonging, stopping) })
		tasks.Go(func() { every(belonging, c.CommitInterval, func() { c.commitOnTick(belonging) }) })
		tasks.Go(func() { every(c.reading, c.RefreshInterval, c.refreshTopics) })
		tasks.Go(func() { every(c.reading, lagInterval, func() { c.measureLag(ends) }) })
		if c.env.Drain {
			c.awaitDrained()
			stopReading()
		}
	})

	<-c.reading.Done()
	c.sending.Lock()
	c.to.Settle()
	c.sending.Unlock()
	defer time.AfterFunc(stopTimeout, giveUp).Stop()
	err := c.commitLast(stopping)
	if err != nil {
		c.env.Log.Error("the last offsets are not committed; those events will be read again", "error", err)
	}
	leave()
	tasks.Wait()
	return err
}

func (c *consumer) prepare() {
	c.control = c.newClient(min(c.SessionTimeout/3, maxSilence))
	c.reader = c.newClient(c.readTimeout())
	c.reader.isolation = c.isolation()
	c.fetcher = &fetcher{client: c.reader, life: c.reading, waiting: map[fetchQueue][]fetch{}}
	c.claims = map[partition]*claim{}
	c.released = map[partition]release{}
	c.progress = make(chan struct{}, 1)
	c.topicsChanged = make(chan struct{}, 1)
	if c.troubles == nil {
		c.troubles = newTroubles(c.reading, c.env.Health, "reading from Kafka")
	}
}

// wake leaves a signal in a channel that has room for one.
func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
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
