package kafka

import (
	"context"
	"errors"
	"strings"

	"github.com/IBM/sarama"
)

var errCompacted = errors.New("it is compacted, so Kafka would drop a channel's events unread; set its cleanup.policy to delete")

// refuseCompacted fails for a topic that is compacted. One whose settings the client may not see is let through.
func (c *client) refuseCompacted(ctx context.Context, topic string) error {
	const setting = "cleanup.policy"
	var response *sarama.DescribeConfigsResponse
	err := c.callAny(ctx, func(b *sarama.Broker) (err error) {
		resource := &sarama.ConfigResource{Type: sarama.TopicResource, Name: topic, ConfigNames: []string{setting}}
		response, err = b.DescribeConfigs(&sarama.DescribeConfigsRequest{Version: 2, Resources: []*sarama.ConfigResource{resource}})
		if errors.Is(err, sarama.ErrUnsupportedVersion) { // some services that speak Kafka's protocol lack this request
			response = new(sarama.DescribeConfigsResponse)
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, resource := range response.Resources {
		if code := sarama.KError(resource.ErrorCode); code == sarama.ErrUnknownTopicOrPartition {
			return code // this broker has yet to learn of it
		}
		for _, entry := range resource.Configs {
			if entry.Name == setting && strings.Contains(entry.Value, "compact") {
				return errCompacted
			}
		}
	}
	return nil
}
