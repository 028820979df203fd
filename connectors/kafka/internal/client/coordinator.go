package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"
)

// Commit is a group's offset in a partition, and the text that is stored with it.
type Commit struct {
	// Offset is negative if the group has committed nothing.
	Offset   int64
	Metadata string
}

// IsRebalancing reports whether a request failed only because its group was changing.
func IsRebalancing(err error) bool {
	return errors.Is(err, sarama.ErrRebalanceInProgress) || errors.Is(err, sarama.ErrIllegalGeneration)
}

// WithCoordinator calls use with the address of the group's coordinator. After an error, the next call looks for the
// coordinator again.
func (c *Client) WithCoordinator(ctx context.Context, group string, use func(addr string) error) error {
	addr, err := c.coordinator(ctx, group)
	if err != nil {
		return fmt.Errorf("find the coordinator: %w", err)
	}
	err = use(addr)
	if err == nil {
		return nil
	}
	if !IsRebalancing(err) && !errors.Is(err, sarama.ErrMemberIdRequired) {
		c.mu.Lock()
		delete(c.coordinators, group)
		c.mu.Unlock()
	}
	return fmt.Errorf("coordinator %s: %w", addr, err)
}

func (c *Client) coordinator(ctx context.Context, group string) (string, error) {
	c.mu.Lock()
	addr := c.coordinators[group]
	c.mu.Unlock()
	if addr != "" {
		return addr, nil
	}
	var response *sarama.FindCoordinatorResponse
	err := c.CallAny(ctx, func(b *sarama.Broker) (err error) {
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

// NewCommitRequest returns a request that commits no offsets yet, in the version that the client speaks.
func (c *Client) NewCommitRequest(group string) *sarama.OffsetCommitRequest {
	return sarama.NewOffsetCommitRequest(c.config, group)
}

// Committed returns what a group has committed in some partitions.
func (c *Client) Committed(ctx context.Context, group string, partitions ...Partition) (map[Partition]Commit, error) {
	commits := map[Partition]Commit{}
	err := c.WithCoordinator(ctx, group, func(addr string) error {
		var response *sarama.OffsetFetchResponse
		err := c.Call(ctx, addr, func(b *sarama.Broker) (err error) {
			request := sarama.NewOffsetFetchRequest(c.config.Version, group, nil)
			for _, p := range partitions {
				request.AddPartition(p.Topic, p.Index)
			}
			response, err = b.FetchOffset(request)
			return err
		})
		if err != nil {
			return err
		}
		if err := ErrorOf(response.GroupError()); err != nil {
			return err
		}
		for _, p := range partitions {
			block := response.GetBlock(p.Topic, p.Index)
			if block == nil {
				return sarama.ErrIncompleteResponse
			}
			if err := ErrorOf(block.Err); err != nil {
				return err
			}
			commits[p] = Commit{Offset: block.Offset, Metadata: block.Metadata}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the offsets of group %s: %w", group, err)
	}
	return commits, nil
}
