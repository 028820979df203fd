package flow

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
)

var errStopped = errors.New("the agent is stopping")

type tick int

const (
	noTick tick = iota
	timerTick
	lastTick
)

// job is a batch on its way through the flow.
type job struct {
	batch  *pipeline.Batch
	first  int // the step where it enters
	tick   tick
	replay bool

	tracker   *position.Tracker // nil if the batch has no origin
	next      int64
	committed chan error    // if set, hears the outcome of the put
	safe      chan struct{} // if set, closed when the events are safe

	// Set by enqueue.
	number uint64
	weight pipeline.Size
	mark   *position.Mark
	ready  chan struct{}

	// Set by the worker.
	queued             int64 // the job's part of the source's Queued
	letters            deadletter.Letters
	required, optional []part // by channel
	size               pipeline.Size
	failed             int // dead letters stored
	err                error
}

// enqueue waits for room in the flow, and takes over the job if it gets some.
func (f *Flow) enqueue(ctx context.Context, j *job) error {
	j.weight = j.batch.Size()
	j.weight.Events = max(j.weight.Events, f.room.Capacity.Events/maxJobs+1)
	j.ready, j.queued = make(chan struct{}), int64(j.batch.Len())

	f.mu.Lock()
	defer f.mu.Unlock()
	reserved := j.weight
	if err := f.room.Reserve(ctx, &f.mu, reserved, f.used); err != nil {
		return err
	}
	if f.room.Free(&reserved); f.closed || f.abort.Err() != nil {
		return errStopped
	}
	if j.tracker != nil {
		j.mark = j.tracker.Mark(j.next)
	}
	j.number = f.jobs
	f.jobs, f.unsafe, f.inFlight = f.jobs+1, f.unsafe+1, f.inFlight.Plus(j.weight)
	f.unworked += j.weight.Bytes
	f.In.Add(j.queued)
	f.Queued.Add(j.queued)
	f.work <- j // never blocks: the weights allow fewer than maxJobs
	f.ordered <- j
	return nil
}

// used counts the flow as full while the workers have enough waiting: a batch that waits long drops out of the cache.
func (f *Flow) used() pipeline.Size {
	if f.unworked > int64(f.source.BatchBytes)*int64(f.workers) {
		return f.room.Capacity
	}
	return f.inFlight
}

// start notes that a worker has the job.
func (f *Flow) start(j *job) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unworked -= j.weight.Bytes
	f.room.Wake()
}

// leave ends a job's time in the flow. Events that are still its own were not stored.
func (f *Flow) leave(j *job, err error) {
	if j.queued > 0 && j.mark == nil && j.committed == nil { // nobody will send them again
		f.Queued.Add(-j.queued)
		f.Lost.Add(j.queued)
	}
	for _, parts := range [][]part{j.required, j.optional} {
		for _, p := range parts {
			if p.batch != nil && p.batch != j.batch {
				p.batch.Release()
			}
		}
	}
	j.batch.Release()
	j.batch, j.required, j.optional, j.letters = nil, nil, nil, deadletter.Letters{} // the job lives on until it is safe
	if j.committed != nil {
		j.committed <- err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	f.inFlight = f.inFlight.Minus(j.weight)
	f.room.Wake()
}

// settle notes that the jobs' events are safe.
func (f *Flow) settle(jobs []*job) {
	for _, j := range jobs {
		if j.mark != nil {
			j.mark.Settle()
		}
		if j.safe != nil {
			close(j.safe)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unsafe -= len(jobs); f.unsafe == 0 {
		f.room.Wake()
	}
}

// add and remove keep the source's account as a job gains and loses events.
func (f *Flow) add(j *job, events int) {
	j.queued += int64(events)
	f.Added.Add(int64(events))
	f.Queued.Add(int64(events))
}

func (f *Flow) remove(j *job, events int, to interface{ Add(int64) int64 }) {
	j.queued -= int64(events)
	to.Add(int64(events))
	f.Queued.Add(-int64(events))
}
