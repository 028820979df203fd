package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/IBM/sarama"
)

type partition struct {
	topic string
	index int32
}

func (p partition) String() string { return fmt.Sprintf("topic %s, partition %d", p.topic, p.index) }

// leader is the broker that leads a partition. Each election raises the epoch.
type leader struct {
	// addr is empty while there is none.
	addr  string
	epoch int32
}

// logID tells a topic from others of its name. Brokers before 2.8 leave topicID zero.
type logID struct {
	cluster string
	topicID sarama.Uuid
}

func (id logID) hasTopicID() bool { return id.topicID != sarama.Uuid{} }

// layout is what the brokers say of a topic.
type layout struct {
	logID
	internal bool
	leaders  []leader // by partition
	// err says why the topic cannot be used.
	err error
}

// callAny calls one broker after another, until one answers.
func (c *client) callAny(ctx context.Context, ask func(*sarama.Broker) error) error {
	c.mu.Lock()
	addrs := slices.Clone(c.known)
	c.mu.Unlock()
	var first error
	for _, addr := range addrs {
		err := c.call(ctx, addr, ask)
		if err == nil {
			return nil
		}
		if first == nil {
			first = fmt.Errorf("%w: %s: %w", errNoBroker, addr, err)
		}
		c.askLast(addr)
		if ctx.Err() != nil {
			break
		}
	}
	return first
}

func (c *client) askLast(addr string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.Index(c.known, addr); i >= 0 {
		c.known = append(slices.Delete(c.known, i, i+1), addr)
	}
}

// learn makes the known addresses those of these brokers and the seeds, and keeps their order.
func (c *client) learn(brokers map[int32]string) {
	current := slices.Clone(c.seeds)
	for _, addr := range brokers {
		current = append(current, addr)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known = slices.DeleteFunc(c.known, func(addr string) bool { return !slices.Contains(current, addr) })
	for _, addr := range current {
		if !slices.Contains(c.known, addr) {
			c.known = append(c.known, addr)
		}
	}
}

// describe asks any broker about some topics, or about all if none is named.
func (c *client) describe(ctx context.Context, topics ...string) (map[string]layout, error) {
	var answer *sarama.MetadataResponse
	err := c.callAny(ctx, func(b *sarama.Broker) (err error) {
		request := sarama.NewMetadataRequest(c.config.Version, topics)
		request.AllowAutoTopicCreation = c.creates
		answer, err = b.GetMetadata(request)
		if err == nil && len(answer.Brokers) == 0 {
			return sarama.ErrBrokerNotAvailable // it is still starting, and knows no topic either
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	brokers := map[int32]string{}
	for _, b := range answer.Brokers {
		brokers[b.ID()] = b.Addr()
	}
	c.learn(brokers)

	layouts := map[string]layout{}
	for _, name := range topics {
		layouts[name] = layout{err: sarama.ErrUnknownTopicOrPartition}
	}
	for _, topic := range answer.Topics {
		l := layoutOf(topic, brokers)
		if answer.ClusterID != nil {
			l.cluster = *answer.ClusterID
		}
		layouts[topic.Name] = l
	}
	return layouts, nil
}

func layoutOf(topic *sarama.TopicMetadata, brokers map[int32]string) layout {
	l := layout{internal: topic.IsInternal, leaders: make([]leader, len(topic.Partitions)), err: failure(topic.Err)}
	l.topicID = topic.Uuid
	for _, p := range topic.Partitions {
		if p.ID >= 0 && int(p.ID) < len(l.leaders) {
			l.leaders[p.ID] = leader{brokers[p.Leader], p.LeaderEpoch}
		}
	}
	if l.err == nil && len(l.leaders) == 0 {
		l.err = sarama.ErrLeaderNotAvailable
	}
	return l
}

// offsets returns each partition's sarama.OffsetOldest or sarama.OffsetNewest, with one request for each leader.
// When only committed records are read, a partition ends where its oldest open transaction starts.
// After an error the result holds those that are known.
func (c *client) offsets(ctx context.Context, leaders map[partition]leader, which int64) (map[partition]int64, error) {
	var problem error
	byLeader := map[string][]partition{}
	for p, l := range leaders {
		if l.addr == "" {
			problem = fmt.Errorf("%v: %w", p, sarama.ErrLeaderNotAvailable)
			continue
		}
		byLeader[l.addr] = append(byLeader[l.addr], p)
	}
	offsets := map[partition]int64{}
	for addr, led := range byLeader {
		if err := c.askOffsets(ctx, addr, led, which, c.isolation, offsets); err != nil {
			problem = err
		}
	}
	return offsets, problem
}

// offset is offsets for one partition, whose end is past its open transactions.
func (c *client) offset(ctx context.Context, addr string, p partition, which int64) (int64, error) {
	offsets := map[partition]int64{}
	err := c.askOffsets(ctx, addr, []partition{p}, which, sarama.ReadUncommitted, offsets)
	return offsets[p], err
}

func (c *client) askOffsets(ctx context.Context, addr string, partitions []partition, which int64,
	isolation sarama.IsolationLevel, into map[partition]int64,
) error {
	var response *sarama.OffsetResponse
	err := c.call(ctx, addr, func(b *sarama.Broker) (err error) {
		request := sarama.NewOffsetRequest(c.config.Version)
		request.IsolationLevel = isolation
		for _, p := range partitions {
			request.AddBlock(p.topic, p.index, which, 1)
		}
		response, err = b.GetAvailableOffsets(request)
		return err
	})
	if err != nil {
		return fmt.Errorf("ask %s for offsets: %w", addr, err)
	}
	for _, p := range partitions {
		switch block := response.GetBlock(p.topic, p.index); {
		case block != nil && block.Err != sarama.ErrNoError:
			err = block.Err
		case block == nil || block.Offset < 0:
			err = sarama.ErrIncompleteResponse
		default:
			into[p] = block.Offset
		}
	}
	if err != nil {
		return fmt.Errorf("ask %s for offsets: %w", addr, err)
	}
	return nil
}

// withCoordinator calls ask with the address of the group's coordinator. After an error the next call looks for it anew.
func (c *client) withCoordinator(ctx context.Context, group string, ask func(addr string) error) error {
	addr, err := c.coordinator(ctx, group)
	if err != nil {
		return fmt.Errorf("find the coordinator: %w", err)
	}
	err = ask(addr)
	if err == nil {
		return nil
	}
	if !rebalancing(err) && !errors.Is(err, sarama.ErrMemberIdRequired) {
		c.mu.Lock()
		delete(c.coordinators, group)
		c.mu.Unlock()
	}
	return fmt.Errorf("coordinator %s: %w", addr, err)
}

func (c *client) coordinator(ctx context.Context, group string) (string, error) {
	c.mu.Lock()
	addr := c.coordinators[group]
	c.mu.Unlock()
	if addr != "" {
		return addr, nil
	}
	var response *sarama.FindCoordinatorResponse
	err := c.callAny(ctx, func(b *sarama.Broker) (err error) {
		response, err = b.FindCoordinator(&sarama.FindCoordinatorRequest{Version: 3, CoordinatorKey: group})
		return err
	})
	switch {
	case err != nil:
		return "", err
	case response.Err != sarama.ErrNoError:
		return "", response.Err
	case response.Coordinator == nil:
		return "", sarama.ErrIncompleteResponse
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.coordinators[group] = response.Coordinator.Addr()
	return c.coordinators[group], nil
}

// committed returns what a group has committed. The offset is negative where that is nothing.
func (c *client) committed(ctx context.Context, group string, partitions ...partition) (map[partition]commit, error) {
	commits := map[partition]commit{}
	err := c.withCoordinator(ctx, group, func(addr string) error {
		var response *sarama.OffsetFetchResponse
		err := c.call(ctx, addr, func(b *sarama.Broker) (err error) {
			request := sarama.NewOffsetFetchRequest(c.config.Version, group, nil)
			for _, p := range partitions {
				request.AddPartition(p.topic, p.index)
			}
			response, err = b.FetchOffset(request)
			return err
		})
		if err != nil {
			return err
		}
		if err := failure(response.GroupError()); err != nil {
			return err
		}
		for _, p := range partitions {
			block := response.GetBlock(p.topic, p.index)
			if block == nil {
				return sarama.ErrIncompleteResponse
			}
			if err := failure(block.Err); err != nil {
				return err
			}
			commits[p] = commit{block.Offset, block.Metadata}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the offsets of group %s: %w", group, err)
	}
	return commits, nil
}
