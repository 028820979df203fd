package flow

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/internal/statelog"
	"github.com/sluice-stream/sluice/pipeline/state"
)

const (
	stateDir = "state"
	// logSuffix keeps a filter's directory apart from the other files, whatever its name.
	logSuffix = ".log"
)

// ownState is the state that a flow keeps in its directory. Each filter's is opened when it is first needed, and stays
// open when a reload replaces or removes the filter.
type ownState struct {
	env pipeline.Env
	// commits says which changes count. If the agent saves the source's positions, it is that set.
	commits     *position.Set
	inPositions bool
	// inPlace is set once the positions are restored. Until then a renamed source has its state under its former name.
	inPlace atomic.Bool
	// incomplete is set once a job's changes will never be stored. Later ones then make no sense.
	incomplete atomic.Bool

	mu       sync.Mutex
	lock     *disk.Lock // against the flow that a reload has replaced with this one
	byFilter map[string]*keptState
}

// keptState is one filter's state. That of a partition has only a store.
type keptState struct {
	*state.Store
	metrics *pipeline.Metrics // where the store reports
	log     *statelog.Log
	damaged atomic.Bool
}

func (o *ownState) dir() string { return filepath.Join(o.env.DataDir, stateDir) }

func (o *ownState) logDir(filter string) string {
	return filepath.Join(o.dir(), url.PathEscape(filter)+logSuffix)
}

// open returns a filter's state, which reports to metrics from now on unless those are nil.
func (o *ownState) open(filter string, metrics *pipeline.Metrics) (*keptState, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byFilter[filter] == nil {
		if err := o.load(filter); err != nil {
			return nil, fmt.Errorf("open the state of %s: %w", filter, err)
		}
	}
	kept := o.byFilter[filter]
	kept.reportTo(metrics)
	return kept, nil
}

func (k *keptState) reportTo(metrics *pipeline.Metrics) {
	if metrics != nil && metrics != k.metrics {
		k.metrics = metrics
		k.ReportTo(metrics)
	}
}

func (o *ownState) load(filter string) error {
	if err := o.claim(); err != nil {
		return err
	}
	kept := &keptState{Store: state.NewStore(filter, 0)}
	number, _, known := o.commits.CommittedState(filter)
	committed := statelog.Commit{Number: number, Missing: !known}
	var err error
	kept.log, err = statelog.Open(o.logDir(filter), committed, o.env.Log, kept.Restore)
	if errors.Is(err, statelog.ErrIncomplete) {
		kept.Store = state.NewStore(filter, committed.Number)
		kept.damaged.Store(true)
	} else if err != nil {
		return err
	}
	o.byFilter[filter] = kept
	return nil
}

// claim makes the directory this flow's, and reads which changes count.
func (o *ownState) claim() error {
	if o.lock != nil {
		return nil
	}
	if !o.inPlace.Load() {
		return errors.New("the source has yet to take over from its former name")
	}
	lock, err := disk.LockDir(o.dir(), "the state of a source")
	if err != nil {
		return err
	}
	if !o.inPositions {
		err = o.commits.Restore(&position.Store{FS: disk.OS, Path: filepath.Join(o.dir(), positionsFile), Log: o.env.Log})
	}
	if err != nil {
		return errors.Join(err, lock.Unlock())
	}
	o.lock = lock
	o.byFilter = map[string]*keptState{}
	return nil
}

// filters returns the names of the filters that have state in the directory.
func (o *ownState) filters() (names []string, err error) {
	entries, err := disk.OS.List(o.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		escaped, isLog := strings.CutSuffix(entry, logSuffix)
		if name, err := url.PathUnescape(escaped); isLog && err == nil {
			names = append(names, name)
		}
	}
	return names, err
}

// has reports whether a filter has state in the directory.
func (o *ownState) has(filter string) bool { return journal.Exists(o.logDir(filter)) }

// damage says why the state cannot be used, if it cannot.
func (k *keptState) damage() error {
	if k.damaged.Load() {
		return fmt.Errorf("%w, so the source is held back; restore the data directory, or start afresh with `sluice state clear`",
			statelog.ErrIncomplete)
	}
	return nil
}

// append stores changes to one state, and returns the mark that commits them.
func (o *ownState) append(kept *keptState, changes []state.Change) (*position.Mark, error) {
	last := changes[len(changes)-1]
	tracker := o.commits.OfState(last.Filter)
	if err := tracker.Introduce(); err != nil {
		return nil, err
	}
	if err := kept.log.Append(changes); err != nil {
		return nil, err
	}
	return tracker.Mark(int64(last.Number), nil), nil
}

// trim deletes the changes that no restart can need any more.
func (o *ownState) trim() (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for filter, kept := range o.byFilter {
		_, saved, _ := o.commits.CommittedState(filter)
		err = errors.Join(err, kept.log.Trim(saved))
	}
	return err
}

func (o *ownState) close() error {
	err := errors.Join(o.commits.Save(), o.trim())
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, kept := range o.byFilter {
		err = errors.Join(err, kept.log.Close())
	}
	if o.lock != nil {
		err = errors.Join(err, o.lock.Unlock())
	}
	return err
}

// inheritState moves the state of a source's former name to its new directory.
func inheritState(formerDir, dir string) error {
	former := filepath.Join(formerDir, stateDir)
	if _, err := disk.OS.List(former); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := disk.OS.MakeDir(dir); err != nil {
		return err
	}
	if err := disk.OS.Rename(former, filepath.Join(dir, stateDir)); err != nil {
		return err
	}
	return errors.Join(disk.OS.SyncDir(dir), disk.OS.SyncDir(formerDir))
}
