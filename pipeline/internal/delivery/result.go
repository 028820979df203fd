package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// result is what one write settled: the outcomes of the events that need no other attempt now.
type result struct {
	member    *Member
	delivered int
	rejected  []pipeline.Failure
	postponed []int // indexes in the whole batch
}

func (d *delivery) resultOf(m *Member, outcomes *pipeline.Outcomes) result {
	r := result{member: m}
	if outcomes.Err() == nil {
		r.delivered = d.pending.Len()
		return r
	}
	for e := range d.pending.All() {
		reason, rejected := outcomes.Rejected[e.Index()]
		_, postponed := outcomes.Postponed[e.Index()]
		switch {
		case outcomes.Pending[e.Index()]:
		case postponed:
			r.postponed = append(r.postponed, d.place(e.Index()))
		case rejected:
			r.rejected = append(r.rejected, pipeline.Failure{Event: e, Reason: reason})
		default:
			r.delivered++
		}
	}
	return r
}

// tookSome reports whether the latest write did more than postpone.
func (d *delivery) tookSome() bool {
	latest := d.results[len(d.results)-1]
	return latest.delivered+len(latest.rejected) > 0
}

// staying returns the indexes of the events that are postponed, and so stay in the channel, in order.
func (d *delivery) staying() []int {
	indexes := slices.Clone(d.behind)
	for _, r := range d.results {
		indexes = append(indexes, r.postponed...)
	}
	slices.Sort(indexes)
	return indexes
}

// letters returns the dead letters of the rejected events, but for those that a failed commit has already stored.
func (d *delivery) letters() (letters deadletter.Letters) {
	for _, r := range d.results {
		for _, failure := range r.rejected {
			if _, stored := d.storedLetters.Load(failure.Event.ID()); !stored || d.take == nil {
				letters.Add(failure, d.Sources(), r.member.Stage, nil)
			}
		}
	}
	return letters
}

// storeLetters returns once the rejected events are safe as dead letters. A replay's go back to its caller.
func (d *delivery) storeLetters(ctx context.Context) error {
	if d.take == nil {
		return nil
	}
	letters := d.letters()
	if letters.Len() == 0 {
		return nil
	}
	// A replay, which would make room for the letters, needs the sink that this delivery holds.
	options := deadletter.PutOptions{Drains: d.Config.Channel(), Urgent: func() bool { return d.replays.Load() > 0 }}
	return d.Dead.PutAndWait(ctx, letters, options)
}

// count adds a delivery that has ended well to the accounts. Its take must still be open.
func (d *delivery) count() {
	last := d.results[len(d.results)-1].member
	last.Count("batches", 1)
	if d.whole.Full(d.limit) {
		last.Count("full_batches", 1)
	}
	d.countResults()
}

func (d *delivery) countResults() {
	for _, r := range d.results {
		settled := int64(r.delivered + len(r.rejected))
		r.member.In.Add(settled)
		r.member.Out.Add(int64(r.delivered))
		r.member.DeadLettered.Add(int64(len(r.rejected)))
		if d.take == nil {
			r.member.Replayed.Add(settled)
			continue
		}
		d.Channel.Out.Add(settled)
		if put := d.take.Oldest(); !put.IsZero() {
			r.member.Latency.Observe(time.Since(put), r.delivered)
		}
		for _, failure := range r.rejected {
			d.storedLetters.Delete(failure.Event.ID())
		}
	}
}

// endTake removes the events from the channel, but for those that are postponed.
func (d *delivery) endTake(bookmarks []transaction.Bookmark) {
	if d.take == nil {
		return
	}
	if staying := d.staying(); len(staying) > 0 {
		d.postpone(d.take, d.whole, staying, bookmarks)
	} else {
		d.take.Commit(bookmarks)
	}
}
