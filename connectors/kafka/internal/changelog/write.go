package changelog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

// leaderWait is how long a write waits for a new topic or a new leader, before that is a fault.
const leaderWait = 2 * time.Second

// write stores records, and removes from the list those that the brokers have acknowledged.
func (l *Log) write(ctx context.Context, records *[]record) error {
	if len(*records) == 0 {
		return nil
	}
	for i := range *records {
		(*records)[i].owner = l.store.ownerOf(l.source)
	}
	backoff := pipeline.Backoff{Min: 20 * time.Millisecond, Max: leaderWait / 4}
	deadline := time.Now().Add(leaderWait)
	for {
		err := l.writeToLeader(ctx, records)
		if !leaderPending(err) || time.Now().After(deadline) || backoff.Wait(ctx) != nil {
			return err
		}
	}
}

func leaderPending(err error) bool {
	return isMissing(err) || errors.Is(err, sarama.ErrLeaderNotAvailable) || errors.Is(err, sarama.ErrNotLeaderForPartition)
}

func isMissing(err error) bool { return errors.Is(err, sarama.ErrUnknownTopicOrPartition) }

func (l *Log) writeToLeader(ctx context.Context, records *[]record) error {
	topic, err := l.findTopic(ctx)
	if err != nil {
		return err
	}
	if err := l.store.topic.checkPolicy(ctx); err != nil {
		return err
	}
	to := l.home
	if to == nil {
		to = &home{topic.Identity, l.source.homeAmong(len(topic.Leaders))}
	}
	for len(*records) > 0 {
		written, err := l.store.topic.append(ctx, topic.Leaders[to.partition], to.partition, *records)
		if err != nil {
			return err
		}
		l.home = to
		*records = (*records)[written:]
	}
	*records = nil // frees their values
	return nil
}

// findTopic creates the topic for a log's first records. It fails if the topic that held earlier ones is gone.
func (l *Log) findTopic(ctx context.Context) (client.TopicMetadata, error) {
	topic, err := l.store.topic.describe(ctx)
	switch {
	case l.home == nil && isMissing(err):
		if err := l.store.topic.create(ctx, min(l.source.Siblings, maxPartitions)); err != nil {
			return topic, err
		}
		return l.store.topic.describe(ctx)
	case l.home == nil:
		return topic, err
	case isMissing(err):
		return topic, fmt.Errorf("the topic is gone (%w); %s", err, startAfresh)
	case err != nil:
		return topic, err
	case l.home.topic.HasTopicID() && l.home.topic != topic.Identity, int(l.home.partition) >= len(topic.Leaders):
		return topic, errors.New("the topic was deleted and made again; " + startAfresh)
	}
	return topic, nil
}
