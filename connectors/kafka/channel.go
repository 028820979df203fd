package kafka

import (
	"context"
	_ "embed"
	"errors"
	"math"
	"sync"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed channel.toml
var channelSample string

// Channel keeps events in a topic, which other agents and programs may fill and drain too.
var Channel = pipeline.DefineChannel[channel]("kafka", channelSample)

var errUnreachable = errors.New("the channel's topic cannot be reached")

type channel struct {
	cluster
	Topic string `toml:"topic,required"`
	membership
	Format string `toml:"format" default:"plain" enum:"plain,flume_avro"`
	packing

	producers producers
	inbox     *inbox
	watcher   *watcher
	// join starts the consumer, once. An agent that never takes must not be given partitions.
	join  func()
	stop  context.CancelFunc
	tasks sync.WaitGroup
}

func (c *channel) Check(pipeline.Env) error {
	var topicErr error
	if !legalTopic(c.Topic) {
		topicErr = pipeline.KeyErrorf("topic", "%q cannot be a topic: %s", c.Topic, topicRule)
	}
	return errors.Join(c.cluster.check(), topicErr, c.membership.check())
}

// Traits gives a capacity that bounds nothing: what a topic holds is up to its retention.
func (*channel) Traits() pipeline.ChannelTraits {
	capacity := pipeline.Size{Events: math.MaxInt32, Bytes: 1 << 50}
	return pipeline.ChannelTraits{Capacity: capacity, Durable: true, KeptOnClose: true, Shared: true}
}

// Open does not wait for the brokers.
func (c *channel) Open(_ context.Context, env pipeline.Env) error {
	topic, err := template.Parse(c.Topic)
	if err != nil {
		return err
	}
	c.watcher = newWatcher(&c.cluster, &c.membership, c.Topic)
	codec := verbatimCodec(c.Format)
	c.producers.model = producer{cluster: &c.cluster, codec: codec, placement: &placement{Topic: topic}, packing: &c.packing}
	c.inbox = newInbox(env.Log)

	var life context.Context
	life, c.stop = context.WithCancel(context.Background())
	troubles := newTroubles(life, env.Health, "using Kafka")
	c.tasks.Go(func() { c.watcher.run(life, troubles) })

	env.Drain = false // the agent's own sources may still be filling the topic; Drain says when it is done
	reader := &consumer{
		cluster: &c.cluster, membership: &c.membership, subscription: &subscription{Topics: []string{c.Topic}},
		codec: codec, env: env, to: c.inbox, troubles: troubles,
	}
	c.join = sync.OnceFunc(func() {
		c.tasks.Go(func() {
			select {
			case <-c.watcher.found:
				troubles.report("start", reader.run(life))
			case <-life.Done():
			}
		})
	})
	return nil
}

// Reserve never waits: a put is held back by its commit, until the brokers take it. A caller that does not want to
// wait is spared that while they are known to be away.
func (c *channel) Reserve(ctx context.Context, _ pipeline.Size) (pipeline.Reservation, error) {
	if ctx.Err() != nil && c.watcher.failing.Load() {
		return nil, errUnreachable
	}
	return &reservation{producers: &c.producers}, nil
}

func (c *channel) Take(ctx context.Context, limit pipeline.Size) (pipeline.Take, error) {
	c.join()
	return c.inbox.take(ctx, limit)
}

// Backlog is the whole group's lag, as last measured. Its bytes and age are not known.
func (c *channel) Backlog() pipeline.Backlog {
	return pipeline.Backlog{Size: pipeline.Size{Events: int(c.watcher.lag.Load())}, Lost: c.inbox.lost.Load()}
}

// Drain waits until the group has committed what the topic holds now, whichever members deliver it.
func (c *channel) Drain(ctx context.Context) error { return c.watcher.drain(ctx) }

// Close commits the offsets and leaves the group. If that fails it is logged, and events are repeated, not lost.
func (c *channel) Close() error {
	c.stop()
	c.producers.close()
	c.tasks.Wait()
	return nil
}
