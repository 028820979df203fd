package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

// commitHold is how long a coordinator may wait for its replicas before it answers a commit, by default.
const commitHold = 5 * time.Second

var errNotMember = errors.New("the agent is not in the group")

// commit stores the safe position of each partition where that has changed.
func (c *consumer) commit(ctx context.Context) error {
	c.committing.Lock()
	defer c.committing.Unlock()
	request := sarama.NewOffsetCommitRequest(c.control.config, c.Group)
	commits := map[*claim]commit{}
	for _, cl := range c.held() {
		safe := cl.positionAt(cl.origin.Safe())
		if next := newCommit(cl.topic, cl.log, safe); next != cl.committed {
			commits[cl] = next
			request.AddBlockWithLeaderEpoch(cl.topic, cl.index, safe.offset, safe.epoch, 0, next.note)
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
		err = c.control.withCoordinator(ctx, c.Group, func(addr string) error { return c.sendCommit(ctx, addr, request, commits) })
	}
	if err != nil {
		return fmt.Errorf("commit the offsets of group %s: %w", c.Group, err)
	}
	return nil
}

func (c *consumer) sendCommit(ctx context.Context, addr string, request *sarama.OffsetCommitRequest, commits map[*claim]commit) error {
	var response *sarama.OffsetCommitResponse
	err := c.control.callHeld(ctx, addr, commitHold, func(b *sarama.Broker) (err error) {
		response, err = b.CommitOffset(request)
		return err
	})
	if err != nil {
		return err
	}
	for cl, sent := range commits {
		switch code, answered := response.Errors[cl.topic][cl.index]; {
		case !answered:
			err = sarama.ErrIncompleteResponse
		case code != sarama.ErrNoError:
			err = code
		default:
			cl.committed = sent
		}
	}
	return err
}

// rebalancing reports whether a request failed only because the group was changing.
func rebalancing(err error) bool {
	return errors.Is(err, sarama.ErrRebalanceInProgress) || errors.Is(err, sarama.ErrIllegalGeneration)
}

func (c *consumer) commitOnTick(ctx context.Context) {
	if err := c.commit(ctx); !rebalancing(err) {
		c.troubles.report("commit", err)
	}
}

// commitLast commits for the last time. It waits out a rebalance, and tries once more after any other failure.
func (c *consumer) commitLast(ctx context.Context) error {
	backoff := pipeline.Backoff{Max: time.Second}
	err := c.commit(ctx)
	for again := err != nil; again && backoff.Wait(ctx) == nil; again = rebalancing(err) {
		err = c.commit(ctx)
	}
	return err
}
