package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"
)

// CleanupPolicy returns a topic's cleanup.policy, or "" if the client may not see the topic's settings.
func (c *Client) CleanupPolicy(ctx context.Context, topic string) (string, error) {
	const setting = "cleanup.policy"
	var response *sarama.DescribeConfigsResponse
	err := c.CallAny(ctx, func(b *sarama.Broker) (err error) {
		resource := &sarama.ConfigResource{Type: sarama.TopicResource, Name: topic, ConfigNames: []string{setting}}
		response, err = b.DescribeConfigs(&sarama.DescribeConfigsRequest{Version: 2, Resources: []*sarama.ConfigResource{resource}})
		if errors.Is(err, sarama.ErrUnsupportedVersion) { // some services that speak Kafka's protocol lack this request
			response = new(sarama.DescribeConfigsResponse)
			return nil
		}
		return err
	})
	if err != nil {
		return "", err
	}
	for _, resource := range response.Resources {
		if code := sarama.KError(resource.ErrorCode); code == sarama.ErrUnknownTopicOrPartition {
			return "", code // this broker has yet to learn of it
		}
		for _, entry := range resource.Configs {
			if entry.Name == setting {
				return entry.Value, nil
			}
		}
	}
	return "", nil
}

// CreateTopic succeeds also if the topic exists. The brokers may take up to wait.
func (c *Client) CreateTopic(ctx context.Context, topic string, detail *sarama.TopicDetail, wait time.Duration) error {
	addr, err := c.controller(ctx, topic)
	if err != nil {
		return fmt.Errorf("find the controller: %w", err)
	}
	request := &sarama.CreateTopicsRequest{Version: 4, Timeout: wait, TopicDetails: map[string]*sarama.TopicDetail{topic: detail}}
	var response *sarama.CreateTopicsResponse
	err = c.CallDelayed(ctx, addr, wait, func(b *sarama.Broker) (err error) {
		response, err = b.CreateTopics(request)
		return err
	})
	if err != nil {
		return fmt.Errorf("controller %s: %w", addr, err)
	}
	switch result := response.TopicErrors[topic]; {
	case result == nil:
		return sarama.ErrIncompleteResponse
	case result.Err != sarama.ErrNoError && result.Err != sarama.ErrTopicAlreadyExists:
		return result
	}
	return nil
}

// controller returns the address of a broker that creates topics. With ZooKeeper, only one does. It asks about one
// topic, since a request that names none is answered with all.
func (c *Client) controller(ctx context.Context, topic string) (string, error) {
	var response *sarama.MetadataResponse
	err := c.CallAny(ctx, func(b *sarama.Broker) (err error) {
		response, err = b.GetMetadata(sarama.NewMetadataRequest(c.config.Version, []string{topic}))
		return err
	})
	if err != nil {
		return "", err
	}
	for _, b := range response.Brokers {
		if b.ID() == response.ControllerID {
			return b.Addr(), nil
		}
	}
	return "", sarama.ErrControllerNotAvailable
}
