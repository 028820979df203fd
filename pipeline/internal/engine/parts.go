package engine

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/delivery"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// running is one run of an agent.
type running struct {
	*Agent
	started time.Time
	reads   bool            // false when only dead letters are being replayed
	stop    context.Context // ends when the sources are to stop
	abort   context.Context // ends at the shutdown deadline
	release context.Context // ends when all else has stopped

	lock    *disk.Lock // of the data directory
	dead    *deadletter.Store
	deadEnv pipeline.Env
	// storage is the health of the data directory.
	storage  *pipeline.Health
	openDirs sync.Map // the journals of the open channels
	watchdog watchdog
	// closeControl is nil without a socket. The upkeep may replace it.
	closeControl func()

	// The locks are taken in this order: changing, surveying, records, mu.
	surveying   sync.Mutex    // one look for stranded data at a time
	changing    longLock      // one change to parts at a time
	sealed      bool          // by the shutdown, against reloads; guarded by changing
	halted      bool          // by the shutdown, against any change; guarded by changing
	backlogged  chan struct{} // hears of each change that leaves a backlog
	retirements sync.WaitGroup
	exchanges   sync.WaitGroup // of replayed letters, which wait until their events are safe
	watchers    atomic.Int32
	metrics     pipeline.Metrics

	records       sync.Mutex
	manifest      manifest.Manifest
	manifestStale bool             // writing it failed
	ledger        *journal.Journal // for file sinks whose channel keeps no bookmarks; opened on first use

	mu       sync.Mutex
	parts    parts
	leaving  []*departure
	departed status.Account // the total's share of what has left
	rejected error          // why the latest reload failed
	stranded []Stranded
}

// parts is what runs under one config. A reload replaces the lists; it does not edit them.
type parts struct {
	config    *config.Config
	channels  []*channel
	backlogs  []backlog                 // oldest first
	drained   map[string]status.Account // of the backlogs that are gone, by the channel that succeeded them
	sources   []*source
	groups    []*group
	reporters []*reporter
}

func (r *running) now() parts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.parts
}

func (p parts) channel(name string) *channel {
	return first(p.channels, func(c *channel) bool { return c.Name == name })
}

// allChannels returns the backlogs, and then the config's channels.
func (p parts) allChannels() (all []*channel) {
	for _, b := range p.backlogs {
		all = append(all, b.channel)
	}
	return append(all, p.channels...)
}

func (p parts) source(name string) *source {
	return first(p.sources, func(s *source) bool { return s.Name == name })
}

func (p parts) sink(name string) (*delivery.Member, *group) {
	for _, g := range p.groups {
		if m := first(g.Members, func(m *delivery.Member) bool { return m.Name == name }); m != nil {
			return m, g
		}
	}
	return nil, nil
}

// first returns the first match, or nil.
func first[T any](all []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

func (a *Agent) dirOf(c *config.Component) string {
	return filepath.Join(a.DataDir(), string(c.Kind)+"s", c.Name)
}

func (a *Agent) channelsDir() string { return filepath.Join(a.DataDir(), "channels") }

func (a *Agent) ledgerDir() string { return filepath.Join(a.DataDir(), "ledger") }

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

func (a *Agent) openDeadLetters(readOnly bool) (*deadletter.Store, pipeline.Env, error) {
	env := pipeline.NewEnv("dead_letters", a.options.Log)
	store, err := deadletter.Open(a.DataDir(), int64(a.config().DeadLetters.MaxBytes), readOnly, env)
	return store, env, err
}

func (r *running) openLedger() (_ pipeline.Bookmarker, err error) {
	r.records.Lock()
	defer r.records.Unlock()
	if r.ledger == nil {
		r.ledger, err = journal.Open(journal.Options{Dir: r.ledgerDir(), Log: r.options.Log})
	}
	return r.ledger, err
}

// existingLedger returns the ledger, or nil if it has not been opened.
func (r *running) existingLedger() *journal.Journal {
	r.records.Lock()
	defer r.records.Unlock()
	return r.ledger
}

func (r *running) closeStores() (err error) {
	for _, s := range r.now().sources {
		err = errors.Join(err, s.Close())
	}
	if ledger := r.existingLedger(); ledger != nil {
		err = errors.Join(err, ledger.Close())
	}
	return errors.Join(err, r.dead.Close())
}
