package flow

import (
	"context"
	"errors"
	"slices"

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
	stateTick // fires a keeper's timers
)

// job is a batch on its way through the flow.
type job struct {
	batch   *pipeline.Batch
	ticking *Filter // the filter that ticks
	tick    tick
	passed  []string // the channels' filters that a replay's events have passed already
	replay  bool     // it is dead letters, and passes beside the flow's queue
	turn    *turn
	state   *jobState // nil for a replay that passes no keeper

	tracker   *position.Tracker // nil if the batch has no origin
	next      int64
	cursor    []byte
	committed chan error    // if set, hears the outcome of the put
	safe      chan struct{} // if set, closed when the events are safe

	// Set by enqueue.
	*wiring
	first            int // the index of the filter where it enters
	events           int // that it entered with
	number           uint64
	arrived          int64 // the stamp of its first event; 0 if no channel needs one
	weight           pipeline.Size
	mark             *position.Mark
	withoutBookmarks bool
	ready            chan struct{}

	// Set by the worker.
	queued             int64 // the job's part of the source's Queued
	letters            deadletter.Letters
	required, optional []part // by channel
	size               pipeline.Size
	reordered          bool      // the events' ids may no longer be in the order of their positions
	stuckAt            *Filter   // the filter that could not work until the shutdown deadline
	division           *division // nil unless its output is stored in parts
}

// enqueue waits for room in the flow, and takes over the job if it gets some.
func (f *Flow) enqueue(ctx context.Context, j *job) error {
	j.weight = j.batch.Size()
	j.weight.Events = max(j.weight.Events, 1)

	f.mu.Lock()
	defer f.mu.Unlock()
	reserved := j.weight
	if err := f.room.Reserve(ctx, &f.mu, reserved, f.used); err != nil {
		return err
	}
	f.room.Free(&reserved)
	return f.push(j)
}

// push takes over a job. The caller holds mu.
func (f *Flow) push(j *job) error {
	j.wiring = f.wiring.Load()
	if j.ticking != nil {
		j.first = slices.Index(j.filters, j.ticking)
	}
	paused := j.state != nil && j.state.partition != nil && j.state.partition.paused
	if f.closed || f.shutdownExpired.Err() != nil || j.first < 0 || paused {
		return errStopped
	}
	f.attachState(j)
	if j.tracker != nil {
		j.mark = j.tracker.Mark(j.next, j.cursor)
	}
	if j.tick != lastTick {
		f.admitted++
	}
	j.arrive()
	j.withoutBookmarks = j.bookmarkers == nil
	if j.withoutBookmarks {
		f.withoutBookmarks++
	}
	j.ready = make(chan struct{})
	j.number = f.jobs
	j.events = j.batch.Len()
	j.queued = int64(j.events)
	f.jobs++
	f.unsafe++
	f.inFlight = f.inFlight.Plus(j.weight)
	f.unstarted += j.weight.Bytes
	if j.events > 0 {
		f.In.Add(j.queued)
		f.Queued.Add(j.queued)
		f.Count("batches", 1)
	}
	f.work <- j // never blocks: see used
	f.ordered <- j
	return nil
}

// used counts the flow as full at maxJobs, and while the workers have enough waiting: a batch that waits long
// drops out of the cache.
func (f *Flow) used() pipeline.Size {
	if w := f.wiring.Load(); f.jobs-f.left >= maxJobs || f.unstarted > int64(w.source.BatchBytes)*int64(w.workers) {
		return f.room.Capacity
	}
	return f.inFlight
}

// start notes that a worker has the job.
func (f *Flow) start(j *job) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unstarted -= j.weight.Bytes
	f.room.Wake()
}

// leave ends a job's time in the flow. Events that are still its own were not stored.
func (f *Flow) leave(j *job, err error) {
	if j.queued > 0 && !f.comesAgain(j) {
		f.keepUnstored(j)
	}
	if err != nil && j.state.isUsed() && !f.state.inPositions {
		f.keepUnstoredState(j)
	}
	j.releaseBatches()
	j.dropReferences()
	if err == nil && j.events > 0 {
		f.Count("accepted_batches", 1)
		f.Count("accepted_events", j.events)
	}
	if j.committed != nil {
		j.committed <- err
	}

	f.mu.Lock()
	f.inFlight = f.inFlight.Minus(j.weight)
	f.left++
	f.room.Wake()
	replaced := len(f.replaced) > 0
	f.mu.Unlock()
	if replaced {
		f.releaseReplaced()
	}
}

// comesAgain reports whether a job that is never stored costs nothing: its source reads it again, its sender is told, or
// its timers fire again after the next start.
func (f *Flow) comesAgain(j *job) bool {
	return j.mark != nil || j.committed != nil || j.turn != nil || j.tick == stateTick && f.state.inPositions
}

// dropReferences lets the collector have what a stored job no longer needs. The job lives on until it is safe.
func (j *job) dropReferences() {
	j.batch = nil
	j.wiring = nil
	j.ticking = nil
	j.required = nil
	j.optional = nil
	j.letters = deadletter.Letters{}
}

func (j *job) releaseBatches() {
	for _, p := range slices.Concat(j.required, j.optional) {
		if p.batch != nil && p.batch != j.batch {
			p.batch.Release()
		}
	}
	j.batch.Release()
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
