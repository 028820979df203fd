package consumer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"golang.org/x/sync/errgroup"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// maxCommitDelay is how long a coordinator may wait for its replicas before it answers a commit, by default.
	maxCommitDelay = 5 * time.Second
	// lateCommitWait is how long no state is deleted after a commit that got no response. The coordinator may still
	// apply that commit after a later one, and the state that it names must then be there.
	lateCommitWait = time.Minute
)

var errNotMember = errors.New("the agent is not in the group")

// pendingCommit is a commit with the leader epoch of its offset.
type pendingCommit struct {
	client.Commit
	epoch int32
}

// commit stores the safe position of each partition where that or its filter state has changed. A partition whose state
// cannot be stored holds up no other.
func (c *consumer) commit(ctx context.Context) error {
	c.committing.Lock()
	defer c.committing.Unlock()
	readers := c.activeReaders()
	var mu sync.Mutex
	commits := map[*reader]pendingCommit{}
	flushErr := inParallel(readers, func(r *reader) error {
		next, err := r.flush(ctx)
		if err == nil && next.Commit != r.committed {
			mu.Lock()
			defer mu.Unlock()
			commits[r] = next
		}
		return err
	})
	if err := c.commitOffsets(ctx, commits); err != nil {
		return fmt.Errorf("commit the offsets of group %s: %w", c.Group, err)
	}
	if c.states != nil && time.Now().After(c.sweepAfter) {
		c.Health.Report("sweep", inParallel(readers, func(r *reader) error { return r.state.Sweep(ctx) }))
	}
	return flushErr
}

// inParallel calls do for all readers at once, and returns one of the errors.
func inParallel(readers []*reader, do func(*reader) error) error {
	var group errgroup.Group
	for _, r := range readers {
		group.Go(func() error { return do(r) })
	}
	return group.Wait()
}

func (c *consumer) commitOffsets(ctx context.Context, commits map[*reader]pendingCommit) error {
	if len(commits) == 0 {
		return nil
	}
	me := c.joinedAs.Load()
	if me == nil {
		return errNotMember
	}
	request := c.groupClient.NewCommitRequest(c.Group)
	request.ConsumerID = me.memberID
	request.ConsumerGroupGeneration = me.generation
	request.GroupInstanceId = c.instanceID()
	for r, next := range commits {
		request.AddBlockWithLeaderEpoch(r.partition.Topic, r.partition.Index, next.Offset, next.epoch, 0, next.Metadata)
	}
	return c.groupClient.WithCoordinator(ctx, c.Group, func(addr string) error {
		return c.sendCommit(ctx, addr, request, commits)
	})
}

// sendCommit makes the request, and notes in each reader what the coordinator has stored.
func (c *consumer) sendCommit(ctx context.Context, addr string, request *sarama.OffsetCommitRequest, commits map[*reader]pendingCommit) error {
	var response *sarama.OffsetCommitResponse
	err := c.groupClient.CallDelayed(ctx, addr, maxCommitDelay, func(b *sarama.Broker) (err error) {
		response, err = b.CommitOffset(request)
		if err != nil {
			c.sweepAfter = time.Now().Add(lateCommitWait)
		}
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
			r.noteCommitted(sent.Commit)
		}
	}
	return err
}

func (r *reader) noteCommitted(commit client.Commit) {
	r.committed = commit
	if r.state != nil {
		r.state.Committed()
	}
}

// keepCommitting commits at each interval, and when a reader waits for that, until ctx ends.
func (c *consumer) keepCommitting(ctx context.Context) {
	ticker := time.NewTicker(c.CommitInterval)
	defer ticker.Stop()
	backoff := pipeline.Backoff{Max: min(c.CommitInterval, maxRetryDelay)}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-c.commitDue:
		}
		err := c.commit(ctx)
		if !client.IsRebalancing(err) {
			c.Health.Report("commit", err)
		}
		if err == nil {
			backoff.Reset()
		} else {
			_ = backoff.Wait(ctx)
		}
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
