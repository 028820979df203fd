package queue

import (
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Postponer is a take that can be committed in part. The takes of a [Resumer] are.
type Postponer interface {
	// Postpone is like Commit, but leaves in the channel the events at these indexes, which are in order.
	// No take gets them until the channel resumes them.
	Postpone(indexes []int, bookmarks []transaction.Bookmark)
}

// Merger is a take that can be committed in one step with others.
type Merger interface {
	// Merge ends another open take of the same channel, and adds its events after this one's. The batches of both are
	// then not to be asked for again.
	Merge(other transaction.Take)
}

// Resumer is a channel in which events can be postponed.
type Resumer interface {
	// Resume puts all postponed events back in their place.
	Resume()
}

// Commit ends a take, but postpones the events at these indexes. It returns the other events and their size, or nothing
// if the take had ended already. Postponed events are copied, so that a few of them do not keep a whole batch in
// memory.
func (q *Queue) Commit(t *Take, indexes []int) (committed Set, size pipeline.Size) {
	pieces := q.end(t)
	if pieces == nil {
		return nil, size
	}
	size = t.Size
	passed := 0 // the events in the pieces before this one
	for _, p := range pieces {
		n := 0
		for n < len(indexes) && indexes[n] < passed+int(p.Len()) {
			n++
		}
		kept, keptSize := q.keep(p, indexes[:n], passed)
		for _, r := range kept.Missing(p.Range) {
			committed.Add(r)
		}
		size = size.Minus(keptSize)
		indexes = indexes[n:]
		passed += int(p.Len())
		p.release()
	}
	return committed, size
}

// Merge ends another take, and adds its events after those of t.
func (q *Queue) Merge(t, other *Take) {
	t.pieces = append(t.pieces, q.end(other)...)
	t.Size = t.Size.Plus(other.Size)
}

// keep copies some events of a piece into a new chunk of postponed events. offset is the index in the take of the
// piece's first event.
func (q *Queue) keep(p piece, indexes []int, offset int) (kept Set, size pipeline.Size) {
	for _, i := range indexes {
		number := p.From + uint64(i-offset)
		kept.Add(Range{number, number + 1})
		size = size.Plus(pipeline.Size{Events: 1, Bytes: p.batch.At(p.start() + i - offset).Bytes()})
	}
	if size.Events == 0 {
		return nil, size
	}
	c := &chunk{batch: batches.NewFor(size), put: p.put, left: size.Events}
	for _, r := range kept {
		run := piece{chunk: c, Range: r, first: r.From - uint64(c.batch.Len())}
		c.batch.Append(p.batch, int(r.From-p.first), int(r.To-p.first))
		run.bytes = c.batch.Fit(run.start(), pipeline.Size{Events: int(r.Len()), Bytes: 1 << 62}).Bytes
		q.postponed = append(q.postponed, run)
	}
	return kept, size
}

// Resume puts the postponed events back in their place.
func (q *Queue) Resume() {
	q.putBack(q.postponed)
	q.postponed = nil
}
