// Package flow carries one source's events to its channels:
//
//	source → intake → workers (the filters, then routing) → committer → channels
//
// Workers handle batches side by side. The committer stores them in the order they came, and a position moves
// only when all that went before it is safe.
package flow

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/state"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// maxJobs bounds the batches in flight, however small they are. Last ticks come on top.
const maxJobs = 1024

// Flow is a source with its filters. The source's account covers the whole flow; each filter also has its own.
type Flow struct {
	*stage.Stage

	wiring    atomic.Pointer[wiring] // for the next job; replaced under mu
	dead      *deadletter.Store
	positions *position.Set
	optional  optionalPuts
	rehearsal *Rehearsal // nil in an agent

	state          ownState
	carriesState   bool // the source stores the state, for each partition
	closeWindows   bool
	hasKeeper      chan struct{} // closed by announceKeeper, once a wiring has one
	announceKeeper func()
	turnsAwaited   atomic.Int32
	stateLost      func(filter string)
	// bookmarked is the wiring whose channels have the positions of all origins, as far as those have made the state.
	bookmarked atomic.Pointer[wiring]

	shutdownExpired context.Context // ends at the shutdown deadline
	channelsClosed  context.Context // ends when the channels have closed

	replays     sync.WaitGroup
	open        context.Context // ends when the flow closes, and with it the replays
	stopReplays context.CancelFunc

	mu               sync.Mutex
	room             queue.Room
	inFlight         pipeline.Size
	unstarted        int64  // the bytes of it that no worker has started on
	unsafe           int    // jobs that are queued, or stored but not yet safe
	withoutBookmarks int    // those of them whose puts carry no bookmarks
	jobs             uint64 // that have entered
	left             uint64 // that have left
	admitted         uint64 // that have entered, less the last ticks
	replaced         []replacedWiring
	closed           bool
	unsafeGroups     list.List // of *unsafeGroup, in order
	settling         bool      // a goroutine runs settleInOrder
	partitions       map[*position.Tracker]*partition
	behind           map[string]bool // the origins that have events waiting
	behindList       []string        // their keys, or nil if that is out of date
	work             chan *job       // to the workers
	ordered          chan *job       // to the committer
}

// Parts is what a flow is made from.
type Parts struct {
	Source      *config.Source
	Checkpoints checkpoint.Source
	// NewStage returns the stage of a component that is new.
	NewStage func(*config.Component) *stage.Stage
	Channels map[string]*stage.Channel
	// Backlogs holds, by the name of a channel, the earlier ones whose events its sinks take first.
	Backlogs map[string][]*stage.Channel
	// EarlierChannels, if set, are those in which the source kept its bookmarks before a change of config.
	EarlierChannels []transaction.Bookmarker
	Dead            *deadletter.Store
	// CloseWindows fires every timer at the end of a drain.
	CloseWindows bool
	// StateLost, if set, hears of each filter that loses the state in its memory.
	StateLost func(filter string)
	// ShutdownExpired ends when the agent gives up on the events in flight, and ChannelsClosed when no more can become safe.
	ShutdownExpired, ChannelsClosed context.Context
}

// New returns a flow. It is ready once its positions are restored and it is wired, and until then needs no closing.
func New(parts Parts) *Flow {
	source := parts.Source
	const depth = maxJobs + 2*config.MaxSteps
	f := &Flow{
		Stage: parts.NewStage(&source.Component), dead: parts.Dead, stateLost: parts.StateLost,
		shutdownExpired: parts.ShutdownExpired, channelsClosed: parts.ChannelsClosed,
		positions: position.NewSet(source.Name, source.IDSalt),
		work:      make(chan *job, depth), ordered: make(chan *job, depth),
	}
	f.closeWindows = parts.CloseWindows
	f.hasKeeper = make(chan struct{})
	f.announceKeeper = sync.OnceFunc(func() { close(f.hasKeeper) })
	f.partitions = map[*position.Tracker]*partition{}
	f.behind = map[string]bool{}
	_, f.carriesState = source.Probe.(state.Carrier)
	f.state.env = f.Env
	f.state.inPositions = checkpoint.SavesPositions(source)
	f.state.commits = f.positions
	if !f.state.inPositions {
		f.state.commits = position.NewSet(source.Name, source.IDSalt)
	}
	f.open, f.stopReplays = context.WithCancel(context.Background())
	f.Declare("batches", "accepted_batches", "accepted_events", "refused_batches", "refused_events", "restarts")
	f.wiring.Store(new(wiring))
	return f
}

// Run carries events until finish ends, and then those still in flight, after a last tick of each filter.
func (f *Flow) Run(finish context.Context) {
	var goroutines sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		goroutines.Go(func() {
			for j := range f.work {
				f.start(j)
				f.process(j)
			}
		})
	}
	goroutines.Go(f.commitInOrder)
	goroutines.Go(func() {
		f.warnOfUnusedState()
		f.keepTime(finish)
	})
	f.positions.KeepSaving(finish, func(err error) { f.Env.Health.Report("saving positions", err) })

	<-finish.Done()
	f.mu.Lock()
	for _, filter := range f.Filters() {
		f.pushLastTick(filter)
	}
	f.closed = true
	close(f.work)
	close(f.ordered)
	f.mu.Unlock()
	f.stopReplays()
	goroutines.Wait()
	f.replays.Wait()
	f.optional.writers.Wait()
	f.wiring.Load().stopWriting()
}

// Close saves the positions and closes the filters. It comes last, since positions move while sinks deliver.
func (f *Flow) Close() error {
	f.mu.Lock()
	_ = f.room.Until(context.Background(), &f.mu, func() bool { return !f.settling }) // it gives up once the channels have closed
	f.mu.Unlock()
	f.positions.Verify()
	if err := errors.Join(f.positions.Save(), f.state.close(), closeFilters(f.Filters())); err != nil {
		return fmt.Errorf("%s: %w", f.Component, err)
	}
	return nil
}

// Source returns the flow's part of the latest config, or nil if it has not been wired.
func (f *Flow) Source() *config.Source { return f.wiring.Load().source }

// Filters returns the filters that the next batch will pass.
func (f *Flow) Filters() []*Filter { return f.wiring.Load().filters }

// Limit returns the bound on a batch.
func (f *Flow) Limit() pipeline.Size { return f.Source().Limit() }
