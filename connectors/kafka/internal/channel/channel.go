// Package channel keeps a channel's events in a Kafka topic. A put is a write by a producer (put.go). A consumer reads
// the topic into a buffer, from which takes are served (buffer.go). It commits an offset once the takes of all events
// before it have been committed (origin.go).
//
// A [Channel] owns two goroutines, which end before Close returns. One runs the lag monitor, from Open on. The other
// runs the consumer, from the first Take on. Puts and takes run on their callers' goroutines. The consumer may take
// the buffer's lock while it holds its own, so the buffer never calls the consumer.
package channel

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/consumer"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/producer"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

var errUnreachable = errors.New("the channel's topic cannot be reached")

// Channel is a [transaction.Channel], and holds its config keys.
type Channel struct {
	client.Cluster
	Topic string `toml:"topic,required"`
	consumer.Membership
	Format string `toml:"format" default:"plain" enum:"plain,flume_avro"`
	producer.Compression

	producers producerPool
	buffer    *buffer
	monitor   *consumer.LagMonitor
	// startConsumer acts once. It is left to the first take, as an agent that never takes must not be given partitions.
	startConsumer func()
	cancel        context.CancelFunc
	tasks         sync.WaitGroup
}

// Check reports the mistakes in the keys.
func (c *Channel) Check(pipeline.Env) error {
	var topicErr error
	if !client.ValidTopicName(c.Topic) {
		topicErr = pipeline.KeyErrorf("topic", "%q cannot be a topic: %s", c.Topic, client.TopicNameRule)
	}
	return errors.Join(c.Cluster.Check(), topicErr, c.Membership.Check())
}

// Scope says what the channel reads.
func (c *Channel) Scope() consumer.Scope {
	return consumer.Scope{Addresses: c.Brokers, Subscription: c.subscription()}
}

// CheckBeside refuses another member of the channel's group that would take records from it.
func (c *Channel) CheckBeside(other any) error { return c.Scope().CheckBeside(other) }

func (c *Channel) subscription() consumer.Subscription {
	return consumer.Subscription{Topics: []string{c.Topic}}
}

// Traits gives a capacity that bounds nothing: what a topic holds is up to its retention.
func (*Channel) Traits() transaction.ChannelTraits {
	capacity := pipeline.Size{Events: math.MaxInt32, Bytes: 1 << 50}
	return transaction.ChannelTraits{Capacity: capacity, Durable: true, KeptOnClose: true, Shared: true}
}

// Open does not wait for the brokers.
func (c *Channel) Open(_ context.Context, env pipeline.Env) error {
	topic, err := template.Parse(c.Topic)
	if err != nil {
		return err
	}
	recordCodec := codec.ForChannel(c.Format)
	c.producers.config = producer.Config{
		Cluster:         &c.Cluster,
		Codec:           recordCodec,
		Routing:         producer.Routing{Topic: topic},
		Compression:     c.Compression,
		RefuseCompacted: true,
	}
	c.buffer = &buffer{log: env.Log}

	ctx, cancel := context.WithCancel(context.Background())
	c.cancel = cancel
	health := consumer.NewHealth(ctx, env.Health, "using Kafka")
	c.monitor = consumer.NewLagMonitor(&c.Cluster, &c.Membership, c.Topic)
	c.tasks.Go(func() { c.monitor.Run(ctx, health) })

	env.Drain = false // the agent's own sources may still be filling the topic; Drain says when it is done
	config := consumer.Config{
		Cluster:      &c.Cluster,
		Membership:   c.Membership,
		Subscription: c.subscription(),
		Codec:        recordCodec,
		Receiver:     c.buffer,
		Env:          env,
		Health:       health,
	}
	c.startConsumer = sync.OnceFunc(func() {
		c.tasks.Go(func() {
			select {
			case <-c.monitor.TopicFound():
				_ = consumer.Run(ctx, config) // it logs a last commit that fails
			case <-ctx.Done():
			}
		})
	})
	return nil
}

// Reserve never waits: a put is held back by its commit, until the brokers take it. A caller that does not want to
// wait is refused while the brokers are known to be away.
func (c *Channel) Reserve(ctx context.Context, _ pipeline.Size) (transaction.Reservation, error) {
	if ctx.Err() != nil && c.monitor.Unreachable() {
		return nil, errUnreachable
	}
	return &reservation{producers: &c.producers}, nil
}

// Take waits for events that the consumer has read.
func (c *Channel) Take(ctx context.Context, limit pipeline.Size) (transaction.Take, error) {
	c.startConsumer()
	return c.buffer.take(ctx, limit)
}

// Backlog is the whole group's lag, as last measured. Its bytes and age are not known.
func (c *Channel) Backlog() transaction.Backlog {
	return transaction.Backlog{Size: pipeline.Size{Events: int(c.monitor.Lag())}, Lost: c.buffer.lost.Load()}
}

// Drain waits until the group has committed what the topic holds at the call, whichever members deliver it.
func (c *Channel) Drain(ctx context.Context) error { return c.monitor.AwaitCommitted(ctx) }

// Close commits the offsets and leaves the group. If that fails it is logged, and events are repeated, not lost.
func (c *Channel) Close() error {
	c.cancel()
	c.producers.close()
	c.tasks.Wait()
	return nil
}
