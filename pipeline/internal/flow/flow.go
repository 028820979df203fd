// Package flow carries one source's events to its channels:
//
//	source → intake → workers (the chain of steps, then routing) → committer → channels
//
// Workers handle batches side by side. The committer stores them in the order they came, and a position moves
// only when all that went before it is safe.
package flow

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// maxJobs bounds the batches in flight, however small they are.
const maxJobs = 1024

// Flow is a source with its steps. The source's account covers the whole flow; each step also has its own.
type Flow struct {
	*stage.Stage
	Steps []*Step

	source    *config.Source
	workers   int
	channels  []*stage.Channel // in the order of source.Channels
	byName    []int            // the order in which every flow reserves room, so that none waits for another
	capacity  pipeline.Size    // of the smallest required channel
	bookmarks bool             // every put carries positions to every required channel
	dead      *deadletter.Store
	positions *position.Set
	paused    map[*stage.Channel]time.Time // until when an optional channel is left alone; the committer's

	abort context.Context // ends at the shutdown deadline

	mu       sync.Mutex
	room     queue.Room
	inFlight pipeline.Size
	unworked int64 // the bytes of it that no worker has started on
	unsafe   int   // jobs that are queued, or stored but not yet safe
	jobs     uint64
	closed   bool
	work     chan *job // to the workers
	ordered  chan *job // to the committer
}

// Parts is what a flow is made from.
type Parts struct {
	Source   *config.Source
	NewStage func(*config.Component) *stage.Stage
	Channels map[string]*stage.Channel
	Dead     *deadletter.Store
	// Abort ends when the agent gives up on the events in flight.
	Abort context.Context
}

// Open restores the source's positions and opens its steps. The source itself starts in [Flow.RunSource].
func Open(ctx context.Context, parts Parts) (*Flow, error) {
	source := parts.Source
	f := &Flow{
		Stage: parts.NewStage(&source.Component), source: source, dead: parts.Dead, abort: parts.Abort,
		positions: position.NewSet(source.Name, source.IDSalt),
		paused:    map[*stage.Channel]time.Time{},
		capacity:  pipeline.Size{Events: 1 << 30, Bytes: 1 << 30},
		work:      make(chan *job, maxJobs), ordered: make(chan *job, maxJobs),
	}
	if f.workers = 1; len(source.Steps) > 0 {
		f.workers = runtime.GOMAXPROCS(0)
	}
	depth := f.workers + 3 // a batch for each worker, and a few for the committer
	if slices.ContainsFunc(source.Channels, func(name string) bool { return parts.Channels[name].Traits.Durable }) {
		depth += int(min(2*maxPutBytes/source.BatchBytes, 32)) // a put that is being synced, and the next
	}
	f.room.Capacity = pipeline.Size{Events: depth * source.BatchSize, Bytes: int64(depth) * int64(source.BatchBytes)}

	var bookmarkers []pipeline.Bookmarker
	f.bookmarks = source.Recovery() == pipeline.Bookmarked
	for _, name := range source.Channels {
		channel := parts.Channels[name]
		if f.channels = append(f.channels, channel); !source.Optional[name] {
			bookmarker, ok := channel.Channel.(pipeline.Bookmarker)
			f.bookmarks, bookmarkers = f.bookmarks && ok, append(bookmarkers, bookmarker)
			f.capacity = f.capacity.Min(channel.Traits.Capacity)
		}
	}
	for _, name := range slices.Sorted(slices.Values(source.Channels)) {
		f.byName = append(f.byName, slices.Index(source.Channels, name))
	}

	if source.Recovery() == pipeline.Bookmarked {
		store := &position.Store{FS: disk.OS, Path: filepath.Join(f.Env.DataDir, "positions"), Log: f.Env.Log}
		if f.bookmarks {
			store.Channels = bookmarkers
		}
		if err := f.positions.Restore(store); err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
	}
	for _, c := range source.Steps {
		step, err := openStep(ctx, c, parts.NewStage(&c.Component), source.Name)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", c, err), f.Close())
		}
		f.Steps = append(f.Steps, step)
	}
	return f, nil
}

// Run carries events until finish ends, and then those still in flight, after a last tick of each step.
func (f *Flow) Run(finish context.Context) {
	var carriers, timers sync.WaitGroup
	for range f.workers {
		carriers.Go(func() {
			for j := range f.work {
				f.start(j)
				f.process(j)
			}
		})
	}
	carriers.Go(f.commitInOrder)
	timers.Go(func() {
		f.positions.KeepSaving(finish, func(err error) { f.Env.Health.Report("saving positions", err) })
	})
	for i := range f.Steps {
		timers.Go(func() { f.keepTicking(finish, i) })
	}

	<-finish.Done()
	timers.Wait()
	for i, step := range f.Steps {
		if step.interval > 0 {
			_ = f.enqueue(f.abort, &job{batch: pipeline.NewBatch(), first: i, tick: lastTick}) // fails only past the deadline
		}
	}
	f.mu.Lock()
	f.closed = true
	close(f.work)
	close(f.ordered)
	f.mu.Unlock()
	carriers.Wait()
}

// Close saves the positions and closes the steps. It comes last, since positions move while sinks deliver.
func (f *Flow) Close() error {
	errs := []error{f.positions.Save()}
	for _, step := range f.Steps {
		errs = append(errs, step.Close(step.Interceptor))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("%s: %w", f.source, err)
	}
	return nil
}

// Limit returns the bound on a batch.
func (f *Flow) Limit() pipeline.Size { return f.source.Limit() }
