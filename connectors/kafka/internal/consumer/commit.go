package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

// maxCommitDelay is how long a coordinator may wait for its replicas before it answers a commit, by default.
const maxCommitDelay = 5 * time.Second

var errNotMember = errors.New("the agent is not in the group")

// commit stores the safe position of each partition where that has changed.
func (c *consumer) commit(ctx context.Context) error {
	c.committing.Lock()
	defer c.committing.Unlock()
	request := c.groupClient.NewCommitRequest(c.Group)
	commits := map[*reader]client.Commit{}
	for _, r := range c.activeReaders() {
		safe := r.positionAt(r.origin.Safe())
		if next := newCommit(r.partition.Topic, r.topic, safe); next != r.committed {
			commits[r] = next
			request.AddBlockWithLeaderEpoch(r.partition.Topic, r.partition.Index, safe.offset, safe.epoch, 0, next.Metadata)
		}
	}
	if len(commits) == 0 {
		return nil
	}
	err := errNotMember
	if me := c.joinedAs.Load(); me != nil {
		request.ConsumerID = me.memberID
		request.ConsumerGroupGeneration = me.generation
		request.GroupInstanceId = c.instanceID()
		err = c.groupClient.WithCoordinator(ctx, c.Group, func(addr string) error {
			return c.sendCommit(ctx, addr, request, commits)
		})
	}
	if err != nil {
		return fmt.Errorf("commit the offsets of group %s: %w", c.Group, err)
	}
	return nil
}

// sendCommit makes the request, and notes in each reader what the coordinator has stored.
func (c *consumer) sendCommit(ctx context.Context, addr string, request *sarama.OffsetCommitRequest, commits map[*reader]client.Commit) error {
	var response *sarama.OffsetCommitResponse
	err := c.groupClient.CallDelayed(ctx, addr, maxCommitDelay, func(b *sarama.Broker) (err error) {
		response, err = b.CommitOffset(request)
		return err
	})
	if err != nil {
		return err
	}
	for r, sent := range commits {
		switch code, answered := response.Errors[r.partition.Topic][r.partition.Index]; {
		case !answered:
			err = sarama.ErrIncompleteResponse
		case code != sarama.ErrNoError:
			err = code
		default:
			r.committed = sent
		}
	}
	return err
}

func (c *consumer) commitOnTick(ctx context.Context) {
	if err := c.commit(ctx); !client.IsRebalancing(err) {
		c.Health.Report("commit", err)
	}
}

// commitLast commits for the last time. It waits out a rebalance, and tries once more after any other failure.
func (c *consumer) commitLast(ctx context.Context) error {
	backoff := pipeline.Backoff{Max: time.Second}
	err := c.commit(ctx)
	again := err != nil
	for again && backoff.Wait(ctx) == nil {
		err = c.commit(ctx)
		again = client.IsRebalancing(err)
	}
	return err
}
