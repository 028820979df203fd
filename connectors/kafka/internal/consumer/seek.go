package consumer

import (
	"context"
	"fmt"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

// seek makes the origin's next position one that the partition holds, with the records before it that were read.
func (r *reader) seek(ctx context.Context) error {
	topic, leader, err := r.findLeader(ctx)
	if err != nil {
		return err
	}
	r.leader = leader
	if r.origin == nil {
		r.topic = topic
	}
	log, err := r.viewLog(ctx)
	if err != nil {
		return err
	}
	if r.origin == nil {
		err = r.openOrigin(ctx, log)
	} else {
		err = r.verifyLog(ctx, log)
	}
	if err != nil {
		return err
	}
	if next := r.origin.Next(); next < log.oldest {
		why := fmt.Sprintf("Kafka deleted offsets %d to %d of %v before they were read", next, log.oldest-1, r.partition)
		r.Receiver.Lose(int(log.oldest-next), why)
		r.origin.Skip(log.oldest)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.initialEnds[r.partition] > log.end {
		r.initialEnds[r.partition] = log.end // a drain cannot wait for records that are gone
	}
	return nil
}

// findLeader asks which topic has the partition's name, and who leads the partition.
func (r *reader) findLeader(ctx context.Context) (client.TopicIdentity, client.Leader, error) {
	topic, err := r.metadata.fresh(ctx, r.dataClient, r.partition.Topic)
	switch {
	case err != nil:
	case r.origin != nil && topic.Identity != r.topic:
		err = errRecreated
	case int(r.partition.Index) >= len(topic.Leaders):
		err = sarama.ErrUnknownTopicOrPartition
	case topic.Leaders[r.partition.Index].Addr == "":
		err = sarama.ErrLeaderNotAvailable
	default:
		return topic.Identity, topic.Leaders[r.partition.Index], nil
	}
	return client.TopicIdentity{}, client.Leader{}, err
}

// openOrigin makes the origin, at the group's committed offset if there is one, and with the filter state there.
func (r *reader) openOrigin(ctx context.Context, log logView) error {
	p := r.partition
	commits, err := r.dataClient.Committed(ctx, r.Group, p)
	if err != nil {
		return err
	}
	r.committed = commits[p]
	at := r.startPosition(log)
	resume, err := r.resumeAt(ctx, log, at)
	if err != nil {
		return err
	}
	if resume < at.offset {
		r.Env.Log.Warn("the partition has lost records before the group's offset; reading on from where the logs part",
			"topic", p.Topic, "partition", p.Index, "offset", at.offset, "resume", resume)
	}
	if resume != at.offset || at.epoch == unknown {
		at = position{resume, log.leaderEpoch, unknown}
	}
	r.epochs = []position{at}
	r.lastOffset = unknown

	// The name is part of the key because brokers before 2.8 give topics no id.
	key := fmt.Sprintf("%s/%s/%s/%d/%s", r.topic.ClusterID, p.Topic, r.topic.TopicID, p.Index, r.Group)
	origin := r.Receiver.Origin(key)
	origin.Skip(at.offset)
	if err := r.restoreState(ctx, origin); err != nil {
		origin.Forget()
		return err
	}
	r.origin = origin
	r.originID = origin.ID()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.released, p)
	r.readers[p] = r
	return nil
}

// startPosition returns the position up to which the partition needs no reading.
func (r *reader) startPosition(log logView) position {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.partition
	last, released := r.released[p]
	switch {
	case r.followsDeletedTopic():
		return offsetOnly(log.oldest)
	case released && last.topic == r.topic && last.committed == r.committed && last.sameState:
		return last.safe // nobody has committed since, so what could not be committed need not be read again
	}
	if at, applies := positionOf(r.committed, p.Topic, r.topic); applies {
		return at
	}
	// A partition or a topic that appeared after the start is read whole, and so is one whose end is unknown.
	initial := r.initialTopics[p.Topic]
	existed := initial.Identity == r.topic && int(p.Index) < len(initial.Leaders)
	end, known := r.initialEnds[p]
	if r.StartAt != "latest" || !existed || !known || end <= log.oldest {
		return offsetOnly(log.oldest)
	}
	return position{end, initial.Leaders[p.Index].Epoch, unknown}
}

// followsDeletedTopic reports whether the group's commit may be that of an earlier topic with the same name, on brokers
// where nothing in a commit tells the two apart. The caller holds mu.
func (r *reader) followsDeletedTopic() bool {
	return r.released[r.partition].recreated && !r.topic.HasTopicID()
}
