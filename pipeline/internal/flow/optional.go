package flow

import (
	"context"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

const (
	// maxOptionalBytes bounds the events of one source that wait for a slow optional channel.
	maxOptionalBytes = 32 << 20
	// maxOptionalPut bounds one put of them.
	maxOptionalPut = 8 << 20
	// optionalWait bounds a commit to a channel that has room but does not answer.
	optionalWait = 30 * time.Second
)

// optionalPuts holds the events on their way to optional channels that commit to a disk or a broker. A goroutine for
// each such channel stores them, so that the committer never waits for one.
type optionalPuts struct {
	writers sync.WaitGroup

	mu     sync.Mutex
	queues map[*stage.Channel]*optionalQueue // of the channels that have a writer
}

type optionalQueue struct {
	parts []part
	bytes int64 // of those, and of the put under way
}

// putOptional offers events to the optional channels. What they have no room for is lost.
func (f *Flow) putOptional(group []*job) {
	for _, j := range group {
		for i, p := range j.optional {
			if p.batch == nil {
				continue
			}
			j.queued -= int64(p.size.Events)
			j.optional[i].passed = true
			channel := j.channels[i]
			if traits := channel.Traits(); traits.Durable || traits.KeptOnClose {
				f.offerLater(channel, p)
			} else {
				f.offer(channel, []part{p})
			}
		}
	}
}

// offerLater queues a copy of the events for the channel's writer, and starts one if there is none.
func (f *Flow) offerLater(channel *stage.Channel, p part) {
	o := &f.optional
	o.mu.Lock()
	defer o.mu.Unlock()
	q := o.queues[channel]
	if q == nil {
		if o.queues == nil {
			o.queues = map[*stage.Channel]*optionalQueue{}
		}
		q = new(optionalQueue)
		o.queues[channel] = q
		channel.Writers.Add(1)
		o.writers.Go(func() { f.writeOptional(channel, q) })
	} else if q.bytes+weight(p) > maxOptionalBytes {
		f.loseOptional(channel, p.size.Events)
		return
	}
	copied := batches.NewFor(p.size)
	copied.Append(p.batch, 0, p.batch.Len())
	q.parts = append(q.parts, part{batch: copied, size: p.size})
	q.bytes += weight(p)
}

// weight is about the memory that a queued part takes.
func weight(p part) int64 { return p.size.Bytes + 64*int64(p.size.Events) + 256 }

// writeOptional stores what is queued for a channel, until nothing is.
func (f *Flow) writeOptional(channel *stage.Channel, q *optionalQueue) {
	defer channel.Writers.Add(-1)
	o := &f.optional
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(q.parts) > 0 {
		parts := q.next(channel.Traits().Capacity)
		o.mu.Unlock()
		f.offer(channel, parts)
		o.mu.Lock()
		for _, p := range parts {
			q.bytes -= weight(p)
			p.batch.Release()
		}
	}
	delete(o.queues, channel)
}

// next takes the parts of one put. A large put would find no room in a channel that has some.
func (q *optionalQueue) next(capacity pipeline.Size) []part {
	limit := pipeline.Size{Events: capacity.Events / 4, Bytes: min(capacity.Bytes/4, maxOptionalPut)}
	size := q.parts[0].size
	n := 1
	for ; n < len(q.parts) && size.Plus(q.parts[n].size).Within(limit); n++ {
		size = size.Plus(q.parts[n].size)
	}
	parts := q.parts[:n:n]
	q.parts = q.parts[n:]
	return parts
}

// offer makes one attempt to store the parts, without waiting for room, and accounts for them.
func (f *Flow) offer(channel *stage.Channel, parts []part) {
	var put transaction.Put
	var size pipeline.Size
	for _, p := range parts {
		put.Batches = append(put.Batches, p.batch)
		size = size.Plus(p.size)
	}
	rejected, ok := f.tryOptional(channel, put, size)
	if !ok {
		f.loseOptional(channel, size.Events)
		return
	}
	stored := int64(size.Events - len(rejected))
	f.Out.Add(stored)
	f.Queued.Add(-stored)
	if rejected == nil {
		return
	}
	var letters deadletter.Letters
	for _, failure := range rejected {
		letters.Add(failure, f.Name, channel.Stage, nil)
	}
	if f.dead.Put(f.shutdownExpired, letters, deadletter.PutOptions{}) != nil {
		f.loseOptional(channel, len(rejected))
		return
	}
	f.DeadLettered.Add(int64(len(rejected)))
	f.Queued.Add(-int64(len(rejected)))
}

func (f *Flow) tryOptional(channel *stage.Channel, put transaction.Put, size pipeline.Size) (rejected []pipeline.Failure, ok bool) {
	ctx, cancel := context.WithTimeout(f.shutdownExpired, optionalWait)
	defer cancel()
	now, end := context.WithCancel(ctx)
	end()
	room, err := channel.Reserve(now, size)
	if err != nil {
		return nil, false
	}
	defer room.Rollback()
	rejected, err = channel.Try(ctx, room, put)
	channel.Env.Health.Report("storing events", err)
	return rejected, err == nil
}

func (f *Flow) loseOptional(channel *stage.Channel, events int) {
	f.Env.Log.Warn("an optional channel is full, slow or failing; its events are counted as lost", "channel", channel.Name)
	f.Lost.Add(int64(events))
	f.Queued.Add(-int64(events))
}
