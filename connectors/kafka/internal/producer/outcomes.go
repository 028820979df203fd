package producer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

// maxBlock is how long a partition waits for a postponed event. Another sink may have taken the event meanwhile.
const maxBlock = 30 * time.Second

// worthRetrying reports whether a pending record has met a new fault. A known one must not slow every write.
func (p *Producer) worthRetrying() bool {
	for i := range p.records {
		r := &p.records[i]
		if r.pending() && !r.faultIsKnown() {
			return true
		}
	}
	return false
}

// faultIsKnown reports whether an earlier write has already failed where a pending record is going.
func (r *record) faultIsKnown() bool {
	if r.partition == nil {
		return r.topic.failing
	}
	return !r.partition.failingSince.IsZero()
}

// outcomes says what became of the write's records.
func (p *Producer) outcomes(ctx context.Context) error {
	now := time.Now()
	postpone := false
	if p.config.Postpone {
		anyFailed := p.noteFailures(now)
		postpone = anyFailed && !p.wholeDestinationFails(ctx)
	}
	var outcomes pipeline.Outcomes
	for i := range p.records {
		switch r := &p.records[i]; {
		case r.rejected != "":
			outcomes.Reject(i, r.rejected)
		case r.delivered:
		case postpone:
			outcomes.Postpone(i, r.cause)
			p.block(r, now)
		default:
			outcomes.Retry(i, r.cause)
		}
	}
	if outcomes.Cause != nil && ctx.Err() != nil && !errors.Is(outcomes.Cause, context.Cause(ctx)) {
		outcomes.Cause = fmt.Errorf("%w: %w", context.Cause(ctx), outcomes.Cause)
	}
	if errors.Is(outcomes.Cause, client.ErrNoBroker) {
		outcomes.Cause = fmt.Errorf("brokers %v: %w", p.config.Cluster.Brokers, outcomes.Cause)
	}
	if len(outcomes.Pending) == len(p.records) {
		return outcomes.Cause
	}
	return outcomes.Err()
}

// noteFailures marks the topics and partitions that have left records pending, and reports whether there are any.
func (p *Producer) noteFailures(now time.Time) (failed bool) {
	for i := range p.records {
		if r := &p.records[i]; r.delivered {
			r.topic.failing = false
			r.partition.failingSince = time.Time{}
		}
	}
	for i := range p.records {
		r := &p.records[i]
		if !r.pending() {
			continue
		}
		failed = true
		if r.partition == nil {
			r.topic.failing = true
		} else if r.partition.failingSince.IsZero() {
			r.partition.failingSince = now
		}
	}
	return failed
}

// wholeDestinationFails reports whether the fault is that of the cluster, or of all the partitions that this producer
// could write to. A record must be pending.
func (p *Producer) wholeDestinationFails(ctx context.Context) bool {
	anyDelivered := false
	var lastPending *record
	for i := range p.records {
		r := &p.records[i]
		anyDelivered = anyDelivered || r.delivered
		if !r.pending() {
			continue
		}
		if errors.Is(r.cause, client.ErrNoBroker) || errors.Is(r.cause, errNoProducerID) {
			return true
		}
		lastPending = r
	}
	if ctx.Err() != nil && !anyDelivered {
		return true
	}

	routing := &p.config.Routing
	if _, constant := routing.Topic.Constant(); !constant || routing.TopicHeader != "" {
		return false // other topics may work
	}
	onePartition := routing.Partition != nil && routing.PartitionHeader == ""
	if lastPending.partition == nil || onePartition {
		return true
	}
	t := lastPending.topic
	works := func(part *partition) bool { return part.failingSince.IsZero() }
	return !slices.ContainsFunc(t.partitions[:t.partitionCount()], works)
}

// block makes a postponed record's partition wait for it, unless it waits for an earlier one. A blocked partition takes
// no other event, so that it keeps its order, and a record batch in doubt is the next to be sent.
func (p *Producer) block(r *record, now time.Time) {
	part := r.partition
	if part == nil || part.isBlocked(now) {
		return
	}
	part.blockedUntil = now.Add(maxBlock)
	part.blockedBy = r.cause
	p.blocked[r.event.ID()] = part
}

// unblock opens the partitions whose postponed event is in this write.
func (p *Producer) unblock() {
	if len(p.blocked) == 0 {
		return
	}
	for i := range p.records {
		if part := p.blocked[p.records[i].event.ID()]; part != nil {
			part.blockedUntil = time.Time{}
		}
	}
	now := time.Now()
	maps.DeleteFunc(p.blocked, func(_ pipeline.ID, part *partition) bool { return !part.isBlocked(now) })
}
