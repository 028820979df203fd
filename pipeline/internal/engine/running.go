package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/status"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// running is one run of an agent.
type running struct {
	*Agent
	mode    mode
	started time.Time

	// These contexts last for the run. Each is named for what its end means.
	stopRequested   context.Context // the caller of Run wants the agent to stop
	shutdownExpired context.Context // shutdown_timeout has passed since then, so events in flight are given up
	channelsClosed  context.Context // the channels have closed, so no more events can become safe

	lock        *disk.Lock // of the data directory
	dead        *deadletter.Store
	deadEnv     pipeline.Env
	storage     *pipeline.Health // of the data directory
	openDirs    sync.Map         // the journals of the open channels
	watchdog    watchdog
	stateLosses stateLosses
	metrics     pipeline.Metrics
	taps        atomic.Int32

	markChannelsClosed context.CancelFunc
	maintenance        *task
	closeControl       func()         // nil without a socket; the maintenance task may replace it
	backlogAdded       chan struct{}  // wakes the maintenance task after a change that leaves a backlog
	removing           sync.WaitGroup // the goroutines that finish what a reload has removed
	replacingLetters   sync.WaitGroup // the goroutines that delete replayed letters once their events are safe

	// The four locks below are taken in this order.

	changeMu     longLock // allows one change to the topology at a time
	reloadsEnded bool
	changesEnded bool

	strandedMu  sync.Mutex // allows one search for stranded data at a time
	eventCounts eventCounts

	manifestMu    sync.Mutex
	manifest      manifest.Manifest
	manifestStale bool             // writing it failed
	ledger        *journal.Journal // for file sinks whose channel keeps no bookmarks; opened on first use

	mu           sync.Mutex
	active       topology
	removals     []*removal
	removedTotal status.Account // what the removed components add to the total
	rejected     error          // why the latest reload failed
	stranded     []Stranded
}

func (a *Agent) newStage(c *config.Component) *stage.Stage {
	env := pipeline.NewEnv(c.Name, a.options.Log.With(string(c.Kind), c.Name))
	env.ConfigDir = a.config().Dir
	env.DataDir = a.dirOf(c)
	env.CacheDir = a.config().CacheDir()
	env.Drain = a.options.Drain
	env.Stdin = a.options.Stdin
	env.Stdout = a.options.Stdout
	return stage.New(c, stage.NewRecord(env))
}

func (r *running) openLedger() (_ transaction.Bookmarker, err error) {
	r.manifestMu.Lock()
	defer r.manifestMu.Unlock()
	if r.ledger == nil {
		r.ledger, err = journal.Open(journal.Options{Dir: r.ledgerDir(), Log: r.options.Log})
	}
	return r.ledger, err
}

// existingLedger returns the ledger, or nil if it has not been opened.
func (r *running) existingLedger() *journal.Journal {
	r.manifestMu.Lock()
	defer r.manifestMu.Unlock()
	return r.ledger
}
