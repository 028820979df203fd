package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/IBM/sarama"
)

// errReplaced ends a claim whose offsets no longer mean the same records.
var errReplaced = errors.New("the topic was created anew or has lost its newest records")

// claim is one assignment of a partition to a consumer.
type claim struct {
	*consumer
	partition
	stay sarama.ConsumerGroupSession

	// These are set once the claim knows where to start, and before it is among the consumer's claims.
	origin    stream
	topicID   sarama.Uuid
	committed int64 // guarded by consumer.committing

	// end is where the partition ended when that was last looked up.
	end atomic.Int64
}

// read sends the partition's records until owning or the consumer's reading ends, or a drain has read them all.
func (cl *claim) read(owning context.Context) error {
	cl.sending.RLock()
	defer cl.sending.RUnlock()
	ctx, cancel := context.WithCancel(cl.reading)
	defer cancel()
	defer context.AfterFunc(owning, cancel)()

	var fatal error
	if ctx.Err() == nil {
		cl.retry(ctx, cl.partition, func() error {
			err := cl.follow(ctx)
			if errors.Is(err, errReplaced) {
				fatal = err
			} else if err != nil && ctx.Err() == nil {
				return fmt.Errorf("read %v: %w", cl.partition, err)
			}
			return nil
		})
	}
	return fatal
}

// follow finds its place in the partition and reads on from there, up to the first error.
func (cl *claim) follow(ctx context.Context) error {
	if err := cl.seek(); err != nil {
		return err
	}
	if cl.origin.Next() < cl.limit() {
		records, err := cl.fetcher.ConsumePartition(cl.topic, cl.index, cl.origin.Next())
		if err != nil {
			return err
		}
		defer records.Close()
		if err := cl.pump(ctx, records); err != nil {
			return err
		}
	}
	select {
	case cl.progress <- struct{}{}:
	default:
	}
	return nil
}

// limit returns the offset at which to stop reading.
func (cl *claim) limit() int64 {
	if cl.env.Drain {
		return cl.ends[cl.partition]
	}
	return math.MaxInt64
}

// seek makes the origin's next position one that the partition holds.
func (cl *claim) seek() error {
	cluster, topicID, err := cl.identify()
	if err != nil {
		return err
	}
	oldest, err := cl.reader.GetOffset(cl.topic, cl.index, sarama.OffsetOldest)
	if err != nil {
		return err
	}
	newest, err := cl.reader.GetOffset(cl.topic, cl.index, sarama.OffsetNewest)
	if err != nil {
		return err
	}
	if cl.origin == nil {
		cl.topicID = topicID
		if err := cl.begin(cluster, oldest, newest); err != nil {
			return err
		}
	}
	switch next := cl.origin.Next(); {
	case topicID != cl.topicID || next > newest:
		return errReplaced
	case next < oldest:
		cl.to.Lose(int(oldest-next), fmt.Sprintf("Kafka deleted offsets %d to %d of %v before they were read", next, oldest-1, cl.partition))
		cl.origin.Skip(oldest)
	}
	return nil
}

func (cl *claim) identify() (cluster string, topic sarama.Uuid, err error) {
	answer, err := cl.reader.describe(cl.topic)
	if err != nil {
		return "", topic, err
	}
	if len(answer.Topics) != 1 || answer.ClusterID == nil {
		return "", topic, sarama.ErrIncompleteResponse
	}
	return *answer.ClusterID, answer.Topics[0].Uuid, failure(answer.Topics[0].Err)
}

// begin makes the origin, at the group's committed offset if there is one.
func (cl *claim) begin(cluster string, oldest, newest int64) error {
	commits, err := cl.reader.committed(cl.Group, cl.partition)
	if err != nil {
		return err
	}
	start := oldest
	cl.committed = -1
	switch commit := commits[cl.partition]; {
	case !appliesTo(commit, cl.topicID):
		// A partition that appeared after the start has no end here, and so is read whole.
		if end := cl.ends[cl.partition]; cl.StartAt == "latest" && end <= newest {
			start = max(start, end)
		}
	case commit.Offset > newest:
		cl.env.Log.Warn("the group's offset is past the end of the partition; reading it from the start",
			"topic", cl.topic, "partition", cl.index, "offset", commit.Offset, "end", newest)
	default:
		start, cl.committed = commit.Offset, commit.Offset
	}
	// The name is part of the key because brokers before 2.8 give topics no id.
	cl.origin = cl.to.Origin(fmt.Sprintf("%s/%s/%s/%d/%s", cluster, cl.topic, cl.topicID, cl.index, cl.Group))
	cl.origin.Skip(start)
	cl.mu.Lock()
	defer cl.mu.Unlock()
	cl.claims[cl.partition] = cl
	return nil
}
