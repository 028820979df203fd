package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// maxAwait is how long a partition keeps its place for a postponed event. Another sink may have taken it meanwhile.
const maxAwait = 30 * time.Second

// orderKey is the same for the events that are sure to share a partition, and for a topic's events that have no key.
func (p *placement) orderKey(e pipeline.Event) string {
	r := &record{event: e}
	key := slices.Clone(p.namedTopic(r))
	if key == nil {
		key, _ = p.Topic.Expander(p.Clock).Append(nil, e) // an event that names no topic is rejected
	}
	switch partition := p.namedPartition(r); {
	case partition != nil:
		return string(key) + " partition " + string(partition)
	case p.Partition == nil && e.Header(keyHeader) != nil:
		return string(key) + " key " + string(e.Header(keyHeader))
	}
	return string(key)
}

// admitAwaited opens the lanes whose postponed event is in this write. Until then a lane takes no other event, so that
// its partition keeps its order, and a chunk in doubt is the next to be sent.
func (p *producer) admitAwaited() {
	if len(p.awaiting) == 0 {
		return
	}
	for i := range p.records {
		if l := p.awaiting[p.records[i].event.ID()]; l != nil {
			l.awaitedUntil = time.Time{}
		}
	}
	now := time.Now()
	maps.DeleteFunc(p.awaiting, func(_ pipeline.ID, l *lane) bool { return !now.Before(l.awaitedUntil) })
}

// worthRetrying reports whether a pending record has met a new fault. A known one must not slow every write.
func (p *producer) worthRetrying() bool {
	for i := range p.records {
		r := &p.records[i]
		switch {
		case !r.pending():
		case r.lane == nil && r.topic.failing:
		case r.lane != nil && !r.lane.failingSince.IsZero():
		default:
			return true
		}
	}
	return false
}

// outcomes says what became of the write's records.
func (p *producer) outcomes(ctx context.Context) error {
	now := time.Now()
	postpone := p.postpones && p.noteFailures(now) && !p.takesNothing(ctx)
	var outcomes pipeline.Outcomes
	for i := range p.records {
		switch r := &p.records[i]; {
		case r.rejected != "":
			outcomes.Reject(i, r.rejected)
		case r.delivered:
		case postpone:
			outcomes.Postpone(i, r.cause)
			p.await(r, now)
		default:
			outcomes.Retry(i, r.cause)
		}
	}
	if outcomes.Cause != nil && ctx.Err() != nil && !errors.Is(outcomes.Cause, context.Cause(ctx)) {
		outcomes.Cause = fmt.Errorf("%w: %w", context.Cause(ctx), outcomes.Cause)
	}
	if errors.Is(outcomes.Cause, errNoBroker) {
		outcomes.Cause = fmt.Errorf("brokers %v: %w", p.Brokers, outcomes.Cause)
	}
	if len(outcomes.Pending) == len(p.records) {
		return outcomes.Cause
	}
	return outcomes.Err()
}

// noteFailures marks the topics and lanes that have left records pending, and reports whether there are any.
func (p *producer) noteFailures(now time.Time) (failed bool) {
	for i := range p.records {
		if r := &p.records[i]; r.delivered {
			r.topic.failing = false
			r.lane.failingSince = time.Time{}
		}
	}
	for i := range p.records {
		r := &p.records[i]
		if !r.pending() {
			continue
		}
		failed = true
		if r.lane == nil {
			r.topic.failing = true
		} else if r.lane.failingSince.IsZero() {
			r.lane.failingSince = now
		}
	}
	return failed
}

// takesNothing reports whether the fault is the whole destination's: that of the cluster, or of all the partitions
// that this sink could write to.
func (p *producer) takesNothing(ctx context.Context) bool {
	_, constant := p.Topic.Constant()
	oneTopic := constant && p.TopicHeader == ""
	onePartition := p.Partition != nil && p.PartitionHeader == ""
	works := func(l *lane) bool { return l.failingSince.IsZero() }
	delivered := false
	var last *record
	for i := range p.records {
		r := &p.records[i]
		delivered = delivered || r.delivered
		if !r.pending() {
			continue
		}
		if errors.Is(r.cause, errNoBroker) || errors.Is(r.cause, errNoProducerID) {
			return true
		}
		last = r
	}
	if ctx.Err() != nil && !delivered {
		return true
	}
	return oneTopic && (last.lane == nil || onePartition || !slices.ContainsFunc(last.topic.lanes[:last.topic.partitions], works))
}

// await makes a postponed record's lane wait for it, unless it waits for an earlier one.
func (p *producer) await(r *record, now time.Time) {
	l := r.lane
	if l == nil || now.Before(l.awaitedUntil) {
		return
	}
	l.awaitedUntil = now.Add(maxAwait)
	l.cause = r.cause
	p.awaiting[r.event.ID()] = l
}
