package consumer

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/changelog"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state"
)

const (
	// stateTopicPrefix starts the default name of a group's state topic.
	stateTopicPrefix = "sluice-state-"
	maxTopicName     = 249
	stateFetchBytes  = 4 << 20
	// maxHeldDelay is the longest wait between attempts to restore state that was unusable. Each reads all of it.
	maxHeldDelay = time.Minute
)

// DefaultStateTopic returns the name of a group's state topic. Groups that get the same name do not mix their state.
func DefaultStateTopic(group string) string {
	name := stateTopicPrefix + strings.Map(func(r rune) rune {
		if client.ValidTopicName("-" + string(r)) {
			return r
		}
		return '-'
	}, group)
	return name[:min(len(name), maxTopicName)]
}

// newStateStore returns a store that has connections of its own, so that restoring one partition delays no other.
func (c *consumer) newStateStore() *changelog.Store {
	c.stateClient = client.New(c.Cluster, client.Options{Timeout: c.leaderTimeout()})
	f := newFetcher(c.reading, c.stateClient, sarama.ReadUncommitted)
	fetchState := func(ctx context.Context, p client.Partition, leader client.Leader, offset int64) ([]*sarama.RecordBatch, int64, error) {
		one := fetch{partition: p, leader: leader, offset: offset, result: make(chan fetchResult, 1)}
		f.send(ctx, leader.Addr, []fetch{one}, fetchOptions{stateFetchBytes, pollWait, f.isolation})
		result := <-one.result
		return result.batches, result.next, result.err
	}
	return changelog.NewStore(c.stateTopic, c.Group, c.stateClient, fetchState, c.Env.Log)
}

// restoreState gives a new origin the filter state that goes with the group's offset, if the consumer carries state.
func (r *reader) restoreState(ctx context.Context, origin Origin) error {
	if r.states == nil {
		return nil
	}
	from, err := r.committedCheckpoint()
	if err != nil {
		return err
	}
	r.mu.Lock()
	siblings := max(len(r.topics[r.partition.Topic].Leaders), 1)
	r.mu.Unlock()
	source := changelog.Source{Partition: r.partition, Siblings: siblings}
	r.state, err = r.states.Open(ctx, source, from, origin.(state.Partition))
	if err != nil {
		return err
	}
	if from == "" && !isStateless(r.committed, r.partition.Topic, r.topic) && r.state.FindLeftovers(ctx) {
		r.Env.Log.Warn("filter state starts empty, because the group's offset was reset, has expired or was never committed; "+
			"the partition's earlier state will be deleted", "topic", r.partition.Topic, "partition", r.partition.Index, "offset", origin.Next())
	}
	return nil
}

// committedCheckpoint returns the checkpoint of the group's commit, unless that is of a topic that was deleted.
func (r *reader) committedCheckpoint() (changelog.Checkpoint, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.followsDeletedTopic() {
		return "", nil
	}
	return checkpointOf(r.committed, r.partition.Topic, r.topic)
}

// holdIfUnusable reports state that cannot be restored, and waits longer than after other faults.
func (r *reader) holdIfUnusable(ctx context.Context, err error) {
	if errors.Is(err, changelog.ErrUnusable) {
		r.reportFault(r.partition, r.describe(err))
		_ = r.held.Wait(ctx)
	}
}

// awaitRoom holds the reader back while too much of its partition's state is unwritten, or none can be written.
func (r *reader) awaitRoom(ctx context.Context) error {
	backoff := pipeline.Backoff{Min: 5 * time.Millisecond, Max: time.Second}
	for r.state != nil && r.state.Full() {
		notify(r.commitDue)
		if err := backoff.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitSafe waits until all that the partition has sent is safe, or ctx ends. Its timers fire no more.
func (r *reader) awaitSafe(ctx context.Context) {
	if r.state != nil {
		r.origin.(state.Partition).Pause()
	}
	_ = r.origin.Wait(ctx)
}

// flush returns the reader's next commit, once the state that it names is stored.
func (r *reader) flush(ctx context.Context) (pendingCommit, error) {
	offset := r.origin.Safe()
	var checkpoint changelog.Checkpoint
	if r.state != nil {
		var err error
		offset, checkpoint, err = r.state.Flush(ctx)
		if err != nil {
			return pendingCommit{}, err
		}
	}
	at := r.positionAt(offset)
	return pendingCommit{withCheckpoint(newCommit(r.partition.Topic, r.topic, at), checkpoint), at.epoch}, nil
}

// closeState returns the safe position, and whether the committed state is also the state there.
func (r *reader) closeState() (safe int64, sameState bool) {
	if r.state == nil {
		return r.origin.Safe(), true
	}
	return r.state.Close()
}
