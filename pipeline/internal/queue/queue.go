// Package queue holds the parts that every local channel needs: capacity accounting ([Room]), numbered events with
// takes that end in any order ([Queue]), and callbacks for delivered puts ([Receipts]). Only [Memory] locks. The other
// types rely on the lock of the channel that owns them.
package queue

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
)

// Queue is the events in memory that wait for a take.
type Queue struct {
	pieces    []piece
	open      map[*Take]bool
	size      pipeline.Size
	limit     pipeline.Size // of the latest take
	postponed []piece       // which no take gets until they are resumed
}

// chunk is a batch that the queue owns until all its pieces are committed.
type chunk struct {
	batch *pipeline.Batch
	put   time.Time
	left  int

	wholeTake bool          // it was sized to be one whole take
	spare     pipeline.Size // its room for more events, until a take has seen it
}

// piece is a run of a chunk's events.
type piece struct {
	*chunk
	Range
	first uint64 // the number that the chunk's first event would have, if the run reached back to it
	bytes int64
}

func (p piece) size() pipeline.Size { return pipeline.Size{Events: int(p.Len()), Bytes: p.bytes} }
func (p piece) start() int          { return int(p.From - p.first) }

// release gives up the piece's part of its chunk.
func (p piece) release() {
	p.left -= int(p.Len())
	if p.left == 0 {
		p.batch.Release()
	}
}

// Push takes over b, whose first event is numbered first, and queues the given parts of it.
// They must follow all that was pushed before.
func (q *Queue) Push(b *pipeline.Batch, first uint64, put time.Time, parts ...Range) {
	c := &chunk{batch: b, put: put}
	for _, r := range parts {
		p := piece{chunk: c, Range: r, first: first}
		p.bytes = b.Fit(p.start(), pipeline.Size{Events: int(r.Len()), Bytes: 1 << 62}).Bytes
		c.left += int(r.Len())
		q.pieces = append(q.pieces, p)
		q.size = q.size.Plus(p.size())
	}
}

// Size measures the events that no take holds.
func (q *Queue) Size() pipeline.Size { return q.size }

// Oldest returns when the oldest event, taken or not, was put. It is zero if there is none.
func (q *Queue) Oldest() (oldest time.Time) {
	note := func(pieces []piece) {
		if len(pieces) > 0 && (oldest.IsZero() || pieces[0].put.Before(oldest)) {
			oldest = pieces[0].put
		}
	}
	note(q.pieces)
	note(q.postponed)
	for t := range q.open {
		note(t.pieces)
	}
	return oldest
}

// Take is a group of events that has been taken, and not yet committed or rolled back.
type Take struct {
	Size   pipeline.Size
	pieces []piece
	batch  *pipeline.Batch
}

// Take takes the first event, and those after it that fit limit. The queue must not be empty. It stops before a chunk
// that was sized to be a take of its own.
func (q *Queue) Take(limit pipeline.Size) *Take {
	t := new(Take)
	q.limit = limit
	for len(q.pieces) > 0 && (len(t.pieces) == 0 || !q.pieces[0].wholeTake) {
		p := q.pieces[0]
		p.spare = pipeline.Size{}
		room := limit.Minus(t.Size)
		if p.size().Within(room) {
			q.pieces[0] = piece{}
			q.pieces = q.pieces[1:]
			t.pieces = append(t.pieces, p)
			t.Size = t.Size.Plus(p.size())
			continue
		}
		fit := p.batch.Fit(p.start(), room.Min(p.size()))
		if fit.Events == 0 && t.Size.Events == 0 {
			limit = pipeline.Size{Events: 1, Bytes: p.batch.At(p.start()).Bytes()}
			continue
		}
		if fit.Events > 0 {
			p.To = p.From + uint64(fit.Events)
			p.bytes = fit.Bytes
			q.pieces[0].From = p.To
			q.pieces[0].bytes -= p.bytes
			t.pieces = append(t.pieces, p)
			t.Size = t.Size.Plus(fit)
		}
		break
	}
	if q.open == nil {
		q.open = map[*Take]bool{}
	}
	q.open[t] = true
	q.size = q.size.Minus(t.Size)
	return t
}

// Batch returns the events. A take of exactly one chunk returns that chunk's batch, and any other makes a copy on the
// first call. It needs no lock.
func (t *Take) Batch() *pipeline.Batch {
	if first := t.pieces[0].batch; len(t.pieces) == 1 && t.Size.Events == first.Len() {
		return first
	}
	if t.batch == nil {
		t.batch = batches.NewFor(t.Size)
		for _, p := range t.pieces {
			t.batch.Append(p.batch, p.start(), p.start()+int(p.Len()))
		}
	}
	return t.batch
}

// Oldest returns when the first of the events was put.
func (t *Take) Oldest() time.Time { return t.pieces[0].put }

// Rollback puts a take's events back in their place, unless it has ended.
func (q *Queue) Rollback(t *Take) { q.putBack(q.end(t)) }

func (q *Queue) putBack(pieces []piece) {
	if len(pieces) == 0 {
		return
	}
	for _, p := range pieces {
		q.size = q.size.Plus(p.size())
	}
	q.pieces = slices.Concat(pieces, q.pieces)
	slices.SortFunc(q.pieces, func(a, b piece) int { return cmp.Compare(a.From, b.From) })
}

func (q *Queue) end(t *Take) []piece {
	if !q.open[t] {
		return nil
	}
	delete(q.open, t)
	if t.batch != nil {
		t.batch.Release()
	}
	return t.pieces
}
