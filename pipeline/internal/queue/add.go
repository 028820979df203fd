package queue

import (
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
)

// Once the backlog has gatherFrom bytes, new events are gathered in chunks that each have the size of one take, up to
// largestChunk.
const gatherFrom = 128 << 10

var largestChunk = pipeline.Size{Events: 1 << 16, Bytes: 8 << 20}

// Add queues a copy of b, whose first event is numbered first, and returns its size. It fills the last chunk before it
// starts another. Events that arrive while the sinks are busy thus end up in full batches, which a take can hand out
// without a second copy.
func (q *Queue) Add(b *pipeline.Batch, first uint64, put time.Time) (added pipeline.Size) {
	for added.Events < b.Len() {
		from := added.Events
		next := first + uint64(added.Events)
		var fit pipeline.Size
		if n := len(q.pieces); n > 0 && q.pieces[n-1].To == next {
			fit = b.Fit(from, q.pieces[n-1].spare)
		}
		if fit.Events == 0 {
			fit = q.startChunk(b, from, next, put)
		}
		p := &q.pieces[len(q.pieces)-1]
		p.batch.Append(b, from, from+fit.Events)
		p.To = next + uint64(fit.Events)
		p.bytes += fit.Bytes
		p.left += fit.Events
		p.spare = p.spare.Minus(fit)
		q.size = q.size.Plus(fit)
		added = added.Plus(fit)
	}
	return added
}

// startChunk queues an empty chunk for b's events from index from on, and returns how many of them fit in it.
func (q *Queue) startChunk(b *pipeline.Batch, from int, first uint64, put time.Time) (fit pipeline.Size) {
	c := &chunk{put: put, spare: q.limit.Min(largestChunk)}
	fit = b.Fit(from, c.spare)
	c.wholeTake = fit.Events > 0 && q.size.Bytes+fit.Bytes >= gatherFrom
	if c.wholeTake {
		// A take reaches either its limit of events or its limit of bytes first. Allocate for that one, with an eighth
		// to spare in case the events change in size.
		each := max(fit.Bytes/int64(fit.Events), 1)
		c.spare = c.spare.Min(pipeline.Size{
			Events: int(c.spare.Bytes / each * 9 / 8),
			Bytes:  (each + 1) * int64(c.spare.Events) * 9 / 8,
		})
	} else {
		if fit.Events == 0 { // no take has come yet, or one event is over the limit
			fit = b.Fit(from, pipeline.Size{Events: b.Len(), Bytes: 1 << 62})
		}
		c.spare = fit
	}
	c.batch = batches.NewFor(c.spare)
	q.pieces = append(q.pieces, piece{chunk: c, Range: Range{first, first}, first: first})
	return fit
}

// Short reports whether the queue holds less than the next two takes are likely to want. It is false until the first
// take.
func (q *Queue) Short() bool {
	most := q.limit.Min(largestChunk)
	return q.size.Events < 2*most.Events && q.size.Bytes < 2*most.Bytes
}
