package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

// notePrefix starts the note that goes with each committed offset. The topic's id follows, so that an offset is
// never applied to a later topic of the same name.
const notePrefix = "sluice/1 topic="

// appliesTo reports whether a group's commit says where to read on in the topic with this id.
func appliesTo(commit *sarama.OffsetFetchResponseBlock, topic sarama.Uuid) bool {
	noted, ours := strings.CutPrefix(commit.Metadata, notePrefix)
	return commit.Offset >= 0 && (!ours || noted == topic.String())
}

// commit stores the safe offset of each partition where that has grown.
func (c *consumer) commit() error {
	c.committing.Lock()
	defer c.committing.Unlock()
	request := sarama.NewOffsetCommitRequest(c.member.Config(), c.Group)
	if c.InstanceID != "" {
		request.GroupInstanceId = &c.InstanceID
	}
	offsets := map[*claim]int64{}
	for _, cl := range c.held() {
		if safe := cl.origin.Safe(); safe > cl.committed {
			offsets[cl] = safe
			request.AddBlock(cl.topic, cl.index, safe, 0, notePrefix+cl.topicID.String())
			request.ConsumerID, request.ConsumerGroupGeneration = cl.stay.MemberID(), cl.stay.GenerationID()
		}
	}
	if len(offsets) == 0 {
		return nil
	}
	err := c.member.withCoordinator(c.Group, func(coordinator *sarama.Broker) error {
		response, err := coordinator.CommitOffset(request)
		if err != nil {
			return err
		}
		for cl, offset := range offsets {
			switch code, answered := response.Errors[cl.topic][cl.index]; {
			case !answered:
				err = sarama.ErrIncompleteResponse
			case code != sarama.ErrNoError:
				err = code
			default:
				cl.committed = offset
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("commit the offsets of group %s: %w", c.Group, err)
	}
	return nil
}

// rebalancing reports whether a commit failed only because the group was changing.
func rebalancing(err error) bool {
	return errors.Is(err, sarama.ErrRebalanceInProgress) || errors.Is(err, sarama.ErrIllegalGeneration)
}

func (c *consumer) commitOnTick() {
	if err := c.commit(); !rebalancing(err) {
		c.troubles.report("commit", err)
	}
}

// commitLast commits for the last time. It waits out a rebalance, and tries once more after any other failure.
func (c *consumer) commitLast() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	backoff := pipeline.Backoff{Max: time.Second}
	err := c.commit()
	for again := err != nil; again && backoff.Wait(ctx) == nil; again = rebalancing(err) {
		err = c.commit()
	}
	return err
}
