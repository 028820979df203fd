package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

// These end a claim whose offsets no longer mean the same records. The partition's next claim finds where to go on.
var (
	errDiverged = errors.New("the log has lost records that were read")
	errReplaced = errors.New("the topic was made again")
)

// claim is one pass along a partition's log, from the group's offset on.
type claim struct {
	*consumer
	partition

	// These are set once the claim knows where to start, and before it is among the consumer's claims.
	origin    stream
	originID  pipeline.ID
	log       logID
	committed commit // guarded by consumer.committing

	// leader is the one whose log the position was last checked against.
	leader leader
	// lastOffset and lastID are those of the latest record that was sent.
	lastOffset int64
	lastID     pipeline.ID

	epochsMu sync.Mutex
	// epochs holds the position at which reading started, and then one for each epoch that was met.
	epochs []position
}

// positionAt returns the position of an offset that the claim has reached.
func (cl *claim) positionAt(offset int64) position {
	cl.epochsMu.Lock()
	defer cl.epochsMu.Unlock()
	i := len(cl.epochs) - 1
	for i > 0 && cl.epochs[i].offset >= offset {
		i--
	}
	return position{offset, cl.epochs[i].epoch, cl.epochs[i].since}
}

// meet notes the epoch of the records from an offset on.
func (cl *claim) meet(epoch int32, offset int64) {
	cl.epochsMu.Lock()
	defer cl.epochsMu.Unlock()
	last := cl.epochs[len(cl.epochs)-1]
	if epoch != unknown && (epoch != last.epoch || last.since == unknown) {
		cl.epochs = append(cl.epochs, position{offset, epoch, offset})
	}
}

// read sends the partition's records until owning or the consumer's reading ends, or a drain has read them all.
// It fails only with errDiverged or errReplaced.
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
			if outdated(err) {
				err = cl.follow(ctx)
			}
			if errors.Is(err, errReplaced) || errors.Is(err, errDiverged) {
				fatal = err
			} else if err != nil && ctx.Err() == nil {
				return fmt.Errorf("read %v: %w", cl.partition, err)
			}
			return nil
		})
	}
	return fatal
}

// outdated reports whether a leader said only that the partition has moved on, which is no fault if it can be followed.
func outdated(err error) bool {
	return errors.Is(err, sarama.ErrNotLeaderForPartition) || errors.Is(err, sarama.ErrFencedLeaderEpoch) ||
		errors.Is(err, sarama.ErrOffsetOutOfRange)
}

// follow finds its place in the partition and reads on from there, up to the first error.
func (cl *claim) follow(ctx context.Context) error {
	if err := cl.seek(ctx); err != nil {
		return err
	}
	if err := cl.pump(ctx); err != nil {
		return err
	}
	wake(cl.progress)
	return nil
}

// limit returns the offset at which to stop reading.
func (cl *claim) limit() int64 {
	if !cl.env.Drain {
		return math.MaxInt64
	}
	cl.mu.Lock()
	defer cl.mu.Unlock()
	return cl.ends[cl.partition]
}

// locate asks which topic has the partition's name now, and who leads it.
func (cl *claim) locate(ctx context.Context) (logID, leader, error) {
	topic, err := cl.layouts.fresh(ctx, cl.reader, cl.topic)
	switch {
	case err != nil:
		return logID{}, leader{}, err
	case cl.origin != nil && topic.logID != cl.log:
		return logID{}, leader{}, errReplaced
	case int(cl.index) >= len(topic.leaders):
		return logID{}, leader{}, sarama.ErrUnknownTopicOrPartition
	case topic.leaders[cl.index].addr == "":
		return logID{}, leader{}, sarama.ErrLeaderNotAvailable
	}
	return topic.logID, topic.leaders[cl.index], nil
}

// seek makes the origin's next position one that the partition holds, with the records before it that were read.
func (cl *claim) seek(ctx context.Context) error {
	log, leader, err := cl.locate(ctx)
	if err != nil {
		return err
	}
	cl.leader = leader
	if cl.origin == nil {
		cl.log = log
	}
	v, err := cl.view(ctx)
	if err != nil {
		return err
	}
	if cl.origin == nil {
		err = cl.begin(ctx, v)
	} else {
		err = cl.verify(ctx, v)
	}
	if err != nil {
		return err
	}
	if next := cl.origin.Next(); next < v.oldest {
		cl.to.Lose(int(v.oldest-next), fmt.Sprintf("Kafka deleted offsets %d to %d of %v before they were read", next, v.oldest-1, cl.partition))
		cl.origin.Skip(v.oldest)
	}
	cl.mu.Lock()
	defer cl.mu.Unlock()
	if cl.ends[cl.partition] > v.end {
		cl.ends[cl.partition] = v.end // a drain cannot wait for records that are gone
	}
	return nil
}

// verify fails if the log is no longer the one that the claim has read.
func (cl *claim) verify(ctx context.Context, v logView) error {
	next := cl.origin.Next()
	resume, err := cl.resumeAt(ctx, v, cl.positionAt(next))
	switch {
	case err != nil:
		return err
	case resume < next:
		return errDiverged
	case cl.log.hasTopicID():
		return nil
	}
	changed, err := cl.lastRecordChanged(v)
	if changed {
		return errReplaced
	}
	return err
}

// begin makes the origin, at the group's committed offset if there is one.
func (cl *claim) begin(ctx context.Context, v logView) error {
	commits, err := cl.reader.committed(ctx, cl.Group, cl.partition)
	if err != nil {
		return err
	}
	cl.committed = commits[cl.partition]
	at := cl.start(v)
	resume, err := cl.resumeAt(ctx, v, at)
	if err != nil {
		return err
	}
	if resume < at.offset {
		cl.env.Log.Warn("the partition has lost records before the group's offset; reading on from where the logs part",
			"topic", cl.topic, "partition", cl.index, "offset", at.offset, "resume", resume)
	}
	if resume != at.offset || at.epoch == unknown {
		at = position{resume, v.leaderEpoch, unknown}
	}
	cl.epochs = []position{at}
	cl.lastOffset = unknown

	// The name is part of the key because brokers before 2.8 give topics no id.
	cl.origin = cl.to.Origin(fmt.Sprintf("%s/%s/%s/%d/%s", cl.log.cluster, cl.topic, cl.log.topicID, cl.index, cl.Group))
	cl.originID = cl.origin.ID()
	cl.origin.Skip(at.offset)
	cl.mu.Lock()
	defer cl.mu.Unlock()
	delete(cl.released, cl.partition)
	cl.claims[cl.partition] = cl
	return nil
}

// start returns the position up to which the partition needs no reading.
func (cl *claim) start(v logView) position {
	cl.mu.Lock()
	defer cl.mu.Unlock()
	last, released := cl.released[cl.partition]
	switch {
	case released && last.replaced && !cl.log.hasTopicID():
		return bare(v.oldest) // nothing in a commit tells the topics apart
	case released && last.log == cl.log && last.committed == cl.committed:
		return last.safe // nobody has committed since, so what could not be committed need not be read again
	}
	if at, applies := cl.committed.position(cl.topic, cl.log); applies {
		return at
	}
	// A partition or a topic that appeared after the start is read whole, and so is one whose end is unknown.
	atStart := cl.atStart[cl.topic]
	existed := atStart.logID == cl.log && int(cl.index) < len(atStart.leaders)
	end, known := cl.ends[cl.partition]
	if cl.StartAt != "latest" || !existed || !known || end <= v.oldest {
		return bare(v.oldest)
	}
	return position{end, atStart.leaders[cl.index].epoch, unknown}
}
