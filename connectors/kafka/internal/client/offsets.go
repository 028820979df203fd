package client

import (
	"context"
	"fmt"

	"github.com/IBM/sarama"
)

// ListOffsets returns each partition's sarama.OffsetOldest or sarama.OffsetNewest, with one request for each leader.
// When only committed records are read, a partition ends where its oldest open transaction starts.
// After an error the result holds the offsets that are known.
func (c *Client) ListOffsets(ctx context.Context, leaders map[Partition]Leader, which int64) (map[Partition]int64, error) {
	var lastErr error
	byLeader := map[string][]Partition{}
	for p, leader := range leaders {
		if leader.Addr == "" {
			lastErr = fmt.Errorf("%v: %w", p, sarama.ErrLeaderNotAvailable)
			continue
		}
		byLeader[leader.Addr] = append(byLeader[leader.Addr], p)
	}
	offsets := map[Partition]int64{}
	for addr, partitions := range byLeader {
		if err := c.listOffsetsAt(ctx, addr, partitions, which, c.options.Isolation, offsets); err != nil {
			lastErr = err
		}
	}
	return offsets, lastErr
}

// LogOffset is ListOffsets for one partition, except that the end always lies past the open transactions.
func (c *Client) LogOffset(ctx context.Context, addr string, p Partition, which int64) (int64, error) {
	offsets := map[Partition]int64{}
	err := c.listOffsetsAt(ctx, addr, []Partition{p}, which, sarama.ReadUncommitted, offsets)
	return offsets[p], err
}

func (c *Client) listOffsetsAt(ctx context.Context, addr string, partitions []Partition, which int64,
	isolation sarama.IsolationLevel, into map[Partition]int64,
) error {
	var response *sarama.OffsetResponse
	err := c.Call(ctx, addr, func(b *sarama.Broker) (err error) {
		request := sarama.NewOffsetRequest(c.config.Version)
		request.IsolationLevel = isolation
		for _, p := range partitions {
			request.AddBlock(p.Topic, p.Index, which, 1)
		}
		response, err = b.GetAvailableOffsets(request)
		return err
	})
	if err != nil {
		return fmt.Errorf("ask %s for offsets: %w", addr, err)
	}
	for _, p := range partitions {
		switch block := response.GetBlock(p.Topic, p.Index); {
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
