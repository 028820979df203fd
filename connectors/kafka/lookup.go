package kafka

import (
	"errors"
	"fmt"

	"github.com/IBM/sarama"
)

type partition struct {
	topic string
	index int32
}

func (p partition) String() string { return fmt.Sprintf("topic %s, partition %d", p.topic, p.index) }

// describe asks any broker about some topics, or about all if none is named. Unlike sarama's cache, the answer has
// the ids of the cluster and of its topics.
func (c *client) describe(topics ...string) (*sarama.MetadataResponse, error) {
	ask := func() (*sarama.MetadataResponse, error) {
		broker := c.LeastLoadedBroker()
		if broker == nil {
			return nil, sarama.ErrOutOfBrokers
		}
		request := sarama.NewMetadataRequest(c.Config().Version, topics)
		request.AllowAutoTopicCreation = c.Config().Metadata.AllowAutoTopicCreation
		return broker.GetMetadata(request)
	}
	if answer, err := ask(); err == nil {
		return answer, nil
	}
	// A refresh makes the client try each broker that it knows, and forget those that are gone.
	if err := c.RefreshMetadata(topics...); errors.Is(err, sarama.ErrOutOfBrokers) {
		return nil, err
	}
	return ask()
}

// offsets returns each partition's sarama.OffsetOldest or sarama.OffsetNewest, with one request for each leader.
// When only committed records are read, a partition ends where its oldest open transaction starts.
// After an error the result holds those that are known.
func (c *client) offsets(partitions []partition, which int64) (offsets map[partition]int64, err error) {
	offsets = map[partition]int64{}
	byLeader := map[*sarama.Broker][]partition{}
	for _, p := range partitions {
		leader, leaderErr := c.Leader(p.topic, p.index)
		if leaderErr != nil {
			err = fmt.Errorf("find the leader of %v: %w", p, leaderErr)
			if errors.Is(err, sarama.ErrOutOfBrokers) {
				break
			}
			continue
		}
		byLeader[leader] = append(byLeader[leader], p)
	}
	for leader, led := range byLeader {
		if askErr := c.askOffsets(leader, led, which, offsets); askErr != nil {
			err = fmt.Errorf("ask %s for offsets: %w", leader.Addr(), askErr)
			topics := map[string]bool{}
			for _, p := range led {
				if _, known := offsets[p]; !known && !topics[p.topic] {
					topics[p.topic] = true
					_ = c.RefreshMetadata(p.topic) // for the next call
				}
			}
		}
	}
	return offsets, err
}

func (c *client) askOffsets(leader *sarama.Broker, partitions []partition, which int64, into map[partition]int64) error {
	request := sarama.NewOffsetRequest(c.Config().Version)
	request.IsolationLevel = c.Config().Consumer.IsolationLevel
	for _, p := range partitions {
		request.AddBlock(p.topic, p.index, which, 1)
	}
	response, err := leader.GetAvailableOffsets(request)
	if err != nil {
		_ = leader.Close()
		return err
	}
	for _, p := range partitions {
		switch block := response.GetBlock(p.topic, p.index); {
		case block == nil:
			err = sarama.ErrIncompleteResponse
		case block.Err != sarama.ErrNoError:
			err = block.Err
		default:
			into[p] = block.Offset
		}
	}
	return err
}

// withCoordinator calls ask with the group's coordinator, and looks for it anew after an error.
func (c *client) withCoordinator(group string, ask func(*sarama.Broker) error) error {
	coordinator, err := c.Coordinator(group)
	if err != nil {
		return err
	}
	if err = ask(coordinator); err != nil {
		if _, answered := errors.AsType[sarama.KError](err); !answered {
			_ = coordinator.Close()
		}
		_ = c.RefreshCoordinator(group) // for the next call
	}
	return err
}

// committed returns what a group has committed. The offset is negative where that is nothing.
func (c *client) committed(group string, partitions ...partition) (map[partition]*sarama.OffsetFetchResponseBlock, error) {
	request := sarama.NewOffsetFetchRequest(c.Config().Version, group, nil)
	for _, p := range partitions {
		request.AddPartition(p.topic, p.index)
	}
	commits := map[partition]*sarama.OffsetFetchResponseBlock{}
	err := c.withCoordinator(group, func(coordinator *sarama.Broker) error {
		response, err := coordinator.FetchOffset(request)
		if err != nil {
			return err
		}
		if err := failure(response.GroupError()); err != nil {
			return err
		}
		for _, p := range partitions {
			if commits[p] = response.GetBlock(p.topic, p.index); commits[p] == nil {
				return sarama.ErrIncompleteResponse
			}
			if err := failure(commits[p].Err); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the offsets of group %s: %w", group, err)
	}
	return commits, nil
}
