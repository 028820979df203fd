package delivery

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// A sink must commit once this much is uncommitted, because the takes stay in memory until then.
const (
	maxUncommittedBytes = 256 << 20
	maxUncommittedTakes = 4096
)

// UncommittedGauge is the metric of the events that a sink has written and not yet committed. A sink that commits after
// every write lacks it.
const UncommittedGauge = "uncommitted_events"

var errNotStored = errors.New("the sink's Commit returned without storing its checkpoint")

// uncommitted is what a sink has written since its last commit, in order. Only the last delivery may be a replay, or
// have postponed events. It implements [checkpoint.Written].
type uncommitted struct {
	deliveries []*delivery
	size       pipeline.Size // of those that are deferred
}

// InChannel returns how many events a commit would remove from the channel.
func (u uncommitted) InChannel() (events int) {
	for _, d := range u.deliveries {
		if d.take != nil {
			events += d.whole.Len() - len(d.staying())
		}
	}
	return events
}

// Commit ends the deliveries. With bookmarks that is one step.
func (u uncommitted) Commit(bookmarks []transaction.Bookmark) {
	if len(u.deliveries) == 0 {
		return
	}
	for _, d := range u.deliveries {
		d.count()
	}
	last := u.deliveries[len(u.deliveries)-1]
	for _, d := range u.deliveries[:len(u.deliveries)-1] {
		if len(bookmarks) > 0 {
			last.take.(queue.Merger).Merge(d.take)
		} else {
			d.endTake(nil)
		}
	}
	last.endTake(bookmarks)
}

// writeAndCommit is an attempt at a sink that commits. If no commit is due, it leaves the delivery with the sink.
func (d *delivery) writeAndCommit(stop context.Context, slot *slot) error {
	m := slot.member
	if d.take == nil && len(m.uncommitted.deliveries) > 0 { // a checkpoint covers takes or a replay, never both
		if _, err := d.commit(stop, slot, false); err != nil {
			return err
		}
	}
	outcomes, err := d.write(slot)
	if err != nil {
		return err
	}
	if len(outcomes.Pending) > 0 {
		return outcomes.Cause
	}

	earlier := m.uncommitted
	d.results = append(d.results, d.resultOf(m, outcomes))
	m.uncommitted.deliveries = append(m.uncommitted.deliveries, d)
	stored, err := d.commitOrDefer(stop, slot)
	if stored {
		m.Env.Health.Report(finishingFiles, err)
		return nil
	}
	if err != nil {
		d.results = d.results[:len(d.results)-1]
		m.uncommitted = earlier
	}
	return err
}

// commitOrDefer commits, unless neither the sink nor the agent needs that yet.
func (d *delivery) commitOrDefer(stop context.Context, slot *slot) (stored bool, err error) {
	m := slot.member
	due, err := slot.due(d.writesExpired)
	if err != nil {
		return false, err
	}
	if due || !d.canDefer(m) {
		return d.commit(stop, slot, false)
	}
	m.uncommitted.size = m.uncommitted.size.Plus(d.whole.Size())
	m.Env.Metrics.Gauge(UncommittedGauge).Store(int64(m.uncommitted.size.Events))
	m.Env.Health.Report("delivery", nil)
	d.deferred = true
	return false, nil
}

// canDefer reports whether the delivery may wait for a later commit.
func (d *delivery) canDefer(m *Member) bool {
	if d.take == nil || len(d.staying()) > 0 || !m.ledger.CanSpan(d.take) {
		return false
	}
	size := m.uncommitted.size.Plus(d.whole.Size())
	return !d.fillsHalf(size) && size.Bytes < maxUncommittedBytes && len(m.uncommitted.deliveries) < maxUncommittedTakes
}

// fillsHalf reports whether events of this size take half of the channel, so that sources may soon have to wait.
func (g *Group) fillsHalf(size pipeline.Size) bool {
	capacity := g.Channel.Traits().Capacity
	return size.Events >= capacity.Events/2 || size.Bytes >= capacity.Bytes/2
}

// due asks a sink whether it wants to commit.
func (s *slot) due(ctx context.Context) (bool, error) {
	var due bool
	err := s.call(ctx, func(_ context.Context, sink pipeline.Sink) error {
		due = sink.(transaction.Committer).Due()
		return nil
	})
	if err != nil {
		return false, err
	}
	return due, nil
}

// commit stores the dead letters of what a sink has written, and calls its Commit. That may fail before or after it has
// stored the checkpoint; if before, the caller must call rewind. last says that the group is stopping, and then ctx
// bounds the sink's call too.
func (g *Group) commit(ctx context.Context, slot *slot, last bool) (stored bool, err error) {
	m := slot.member
	written := m.uncommitted
	tookSome := false
	for _, d := range written.deliveries {
		if err := d.storeLetters(ctx); err != nil {
			return false, err
		}
		d.rememberLetters()
		tookSome = tookSome || d.tookSome()
	}

	if !last {
		ctx = g.writesExpired
	}
	checkpoint := m.ledger.Begin(written, last)
	err = slot.call(ctx, func(ctx context.Context, sink pipeline.Sink) error {
		return sink.(transaction.Committer).Commit(ctx, checkpoint)
	})
	stored = checkpoint.End()
	slot.broken = slot.broken || err != nil
	switch {
	case len(written.deliveries) == 0:
	case stored:
		m.forgetUncommitted()
		g.reportSuccess(m, tookSome)
	case err == nil:
		err = errNotStored
	}
	return stored, err
}

func (m *Member) forgetUncommitted() {
	if m.uncommitted.size.Events > 0 {
		m.Env.Metrics.Gauge(UncommittedGauge).Store(0)
	}
	m.uncommitted = uncommitted{}
}

// rememberLetters notes that the rejected events are dead letters by now, in case they have to be written again.
func (d *delivery) rememberLetters() {
	if d.take == nil {
		return
	}
	for _, r := range d.results {
		for _, failure := range r.rejected {
			d.storedLetters.Store(failure.Event.ID(), true)
		}
	}
}

// rewind makes a sink start over from its last commit, and puts the events that it had deferred back in the channel.
// It reports whether there were any.
func (g *Group) rewind(slot *slot) bool {
	slot.broken = true
	deferred := slot.member.uncommitted.deliveries
	slot.member.forgetUncommitted()
	if len(deferred) == 0 {
		return false
	}
	for _, d := range deferred {
		d.take.Rollback()
	}
	g.rewinds.Add(1)
	return true
}

// overtook reports whether older events may have gone back into the channel since this delivery's were taken.
func (d *delivery) overtook() bool {
	return d.take != nil && len(d.results) == 0 && d.rewinds.Load() != d.rewindsBefore
}
