package consumer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/changelog"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

// revokeWait is how long a partition that is taken away may wait for its events to become safe.
const revokeWait = 3 * time.Second

// These end a reader whose offsets no longer mean the same records. The partition's next reader finds where to go on.
var (
	errTruncated = errors.New("the log has lost records that were read")
	errRecreated = errors.New("the topic was made again")
)

// reader makes one pass along a partition's log, from the group's offset on.
type reader struct {
	*consumer
	partition client.Partition

	// These are set once the reader knows where to start, and before it is among the consumer's readers.
	origin    Origin
	originID  pipeline.ID
	topic     client.TopicIdentity
	committed client.Commit  // guarded by consumer.committing
	state     *changelog.Log // nil unless the consumer carries filter state

	// held spaces out the attempts to restore state that is unusable.
	held pipeline.Backoff

	// leader is the one whose log the position was last checked against.
	leader client.Leader
	// lastOffset and lastID are those of the latest record that was sent.
	lastOffset int64
	lastID     pipeline.ID

	epochsMu sync.Mutex
	// epochs holds the position at which reading started, and then one for each leader epoch that was met.
	epochs []position
}

// release is how a partition's latest reader ended.
type release struct {
	topic     client.TopicIdentity
	safe      position
	committed client.Commit
	recreated bool
	// sameState says that the filter state at safe is that of the commit.
	sameState bool
}

// consumePartition reads a partition until assigned ends, with a new reader whenever its log has changed.
func (c *consumer) consumePartition(assigned context.Context, p client.Partition) {
	for assigned.Err() == nil {
		r := &reader{consumer: c, partition: p, held: pipeline.Backoff{Min: time.Second, Max: maxHeldDelay}}
		err := r.run(assigned)
		if err == nil {
			<-assigned.Done()
		} else {
			c.Env.Log.Warn("a partition's log has changed", "topic", p.Topic, "partition", p.Index, "cause", err)
			r.awaitSafe(assigned) // its events in flight may be the last copy of those records
		}
		if r.origin != nil {
			evicted := errors.Is(context.Cause(assigned), errEvicted)
			r.release(evicted, errors.Is(err, errRecreated))
		}
	}
}

// run sends the partition's records until assigned or the consumer's reading ends, or a drain has read them all.
// It fails only with errTruncated or errRecreated.
func (r *reader) run(assigned context.Context) error {
	r.sending.RLock()
	defer r.sending.RUnlock()
	ctx, cancel := context.WithCancel(r.reading)
	defer cancel()
	stopWatching := context.AfterFunc(assigned, cancel)
	defer stopWatching()
	if ctx.Err() != nil {
		return nil
	}

	var logChanged error
	r.retry(ctx, r.partition, func() error {
		err := r.seekAndRead(ctx)
		if isOutdated(err) {
			err = r.seekAndRead(ctx)
		}
		if errors.Is(err, errRecreated) || errors.Is(err, errTruncated) {
			logChanged = err
		} else if err != nil && ctx.Err() == nil {
			r.holdIfUnusable(ctx, err)
			return r.describe(err)
		}
		return nil
	})
	return logChanged
}

func (r *reader) describe(err error) error { return fmt.Errorf("read %v: %w", r.partition, err) }

// isOutdated reports whether a leader said only that the partition has moved on, which is no fault if it can be followed.
func isOutdated(err error) bool {
	return errors.Is(err, sarama.ErrNotLeaderForPartition) || errors.Is(err, sarama.ErrFencedLeaderEpoch) ||
		errors.Is(err, sarama.ErrOffsetOutOfRange)
}

// seekAndRead finds the reader's place in the partition and reads on from there, up to the first error.
func (r *reader) seekAndRead(ctx context.Context) error {
	if err := r.seek(ctx); err != nil {
		return err
	}
	if err := r.read(ctx); err != nil {
		return err
	}
	notify(r.reachedEnd)
	return nil
}

// release gives the partition's events a moment to become safe, commits if it may, and lets go.
func (r *reader) release(evicted, recreated bool) {
	ctx, cancel := context.WithTimeout(r.reading, revokeWait)
	r.awaitSafe(ctx) // the next owner reads the rest again
	cancel()
	if !evicted && !recreated && r.reading.Err() == nil {
		if err := r.commit(r.reading); err != nil {
			r.Env.Log.Debug("a partition was given up without a last commit", "partition", r.partition, "error", err)
		}
	}
	r.committing.Lock() // no commit for it may be under way once the next owner starts
	defer r.committing.Unlock()
	safe, sameState := r.closeState()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.released[r.partition] = release{
		topic:     r.topic,
		safe:      r.positionAt(safe),
		committed: r.committed,
		recreated: recreated,
		sameState: sameState,
	}
	delete(r.readers, r.partition)
	r.origin.Forget()
}

// positionAt returns the position of an offset that the reader has reached.
func (r *reader) positionAt(offset int64) position {
	r.epochsMu.Lock()
	defer r.epochsMu.Unlock()
	i := len(r.epochs) - 1
	for i > 0 && r.epochs[i].offset >= offset {
		i--
	}
	return position{offset, r.epochs[i].epoch, r.epochs[i].since}
}

// noteEpoch notes the leader epoch of the records from an offset on.
func (r *reader) noteEpoch(epoch int32, offset int64) {
	r.epochsMu.Lock()
	defer r.epochsMu.Unlock()
	last := r.epochs[len(r.epochs)-1]
	if epoch != unknown && (epoch != last.epoch || last.since == unknown) {
		r.epochs = append(r.epochs, position{offset, epoch, offset})
	}
}
