package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/IBM/sarama"
)

// TopicNameRule tells a user what [ValidTopicName] accepts.
const TopicNameRule = `a topic's name is 1 to 249 letters, digits, ".", "_" and "-"`

// ValidTopicName reports whether Kafka allows a topic to have a name.
func ValidTopicName[T string | []byte](name T) bool {
	for i := range len(name) {
		switch c := name[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '.', c == '_', c == '-':
		default:
			return false
		}
	}
	return len(name) > 0 && len(name) <= 249 && string(name) != "." && string(name) != ".."
}

// Partition names one partition of a topic.
type Partition struct {
	Topic string
	Index int32
}

func (p Partition) String() string { return fmt.Sprintf("topic %s, partition %d", p.Topic, p.Index) }

// Leader is the broker that leads a partition.
type Leader struct {
	// Addr is empty while the partition has no leader.
	Addr string
	// Epoch rises with each election.
	Epoch int32
}

// TopicIdentity tells a topic from others of its name: one in another cluster, or one that was deleted.
type TopicIdentity struct {
	ClusterID string
	TopicID   sarama.Uuid
}

// HasTopicID is false for brokers before Kafka 2.8, which give topics no id.
func (id TopicIdentity) HasTopicID() bool { return id.TopicID != sarama.Uuid{} }

// TopicMetadata is what the brokers say of a topic.
type TopicMetadata struct {
	Identity TopicIdentity
	Internal bool
	// Leaders has an element for each partition.
	Leaders []Leader
	// Err says why the topic cannot be used.
	Err error
}

// Metadata asks any broker about some topics, or about all if none is named.
func (c *Client) Metadata(ctx context.Context, topics ...string) (map[string]TopicMetadata, error) {
	var response *sarama.MetadataResponse
	err := c.CallAny(ctx, func(b *sarama.Broker) (err error) {
		request := sarama.NewMetadataRequest(c.config.Version, topics)
		request.AllowAutoTopicCreation = c.options.CreateTopics
		response, err = b.GetMetadata(request)
		if err == nil && len(response.Brokers) == 0 {
			return sarama.ErrBrokerNotAvailable // it is still starting, and knows no topic either
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	brokers := map[int32]string{}
	for _, b := range response.Brokers {
		brokers[b.ID()] = b.Addr()
	}
	c.updateKnown(brokers)

	byName := map[string]TopicMetadata{}
	for _, name := range topics {
		byName[name] = TopicMetadata{Err: sarama.ErrUnknownTopicOrPartition}
	}
	for _, topic := range response.Topics {
		metadata := metadataOf(topic, brokers)
		if response.ClusterID != nil {
			metadata.Identity.ClusterID = *response.ClusterID
		}
		byName[topic.Name] = metadata
	}
	return byName, nil
}

func metadataOf(topic *sarama.TopicMetadata, brokers map[int32]string) TopicMetadata {
	metadata := TopicMetadata{
		Identity: TopicIdentity{TopicID: topic.Uuid},
		Internal: topic.IsInternal,
		Leaders:  make([]Leader, len(topic.Partitions)),
		Err:      ErrorOf(topic.Err),
	}
	for _, p := range topic.Partitions {
		if p.ID >= 0 && int(p.ID) < len(metadata.Leaders) {
			metadata.Leaders[p.ID] = Leader{Addr: brokers[p.Leader], Epoch: p.LeaderEpoch}
		}
	}
	if metadata.Err == nil && len(metadata.Leaders) == 0 {
		metadata.Err = sarama.ErrLeaderNotAvailable
	}
	return metadata
}

// updateKnown makes the known addresses those of these brokers and of the config, and keeps their order.
func (c *Client) updateKnown(brokers map[int32]string) {
	current := slices.Clone(c.bootstrap)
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
