package state

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state/internal/table"
)

// How many pages a call and a tick sweep for expired values, beyond twice what the call has written.
const (
	sweptInCall = 2
	sweptInTick = 32
)

// Store is the state of one filter, or behind a [Carrier] that of one partition. It is safe for concurrent use.
type Store struct {
	filter string

	mu       sync.Mutex
	table    *table.Table
	progress progress
	// latest holds the latest time of an event from each origin that is behind.
	latest map[string]int64
	// quiet is how long no event has come.
	quiet time.Duration
	// closing holds the time of the last timer of each kind, while all are being fired.
	closing map[table.Kind]int64
	// gauges are shared by the stores of one filter. reported is this store's part of them.
	gauges   gauges
	reported table.Size

	outboxMu sync.Mutex // so that taking changes does not wait for a call
	outbox   []Change
}

type gauges struct{ keys, timers, bytes, late *atomic.Int64 }

// NewStore returns an empty store, whose first change follows the one with this number.
func NewStore(filter string, after uint64) *Store {
	s := &Store{filter: filter, table: table.New(after), progress: noProgress}
	s.ReportTo(new(pipeline.Metrics))
	return s
}

// ReportTo makes the store count in a filter's metrics. The stores that share those also share the filter's limit.
func (s *Store) ReportTo(metrics *pipeline.Metrics) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gauges.keys != nil {
		s.report(table.Size{})
	}
	s.gauges = gauges{
		keys:   metrics.Gauge("state_keys"),
		timers: metrics.Gauge("state_timers"),
		bytes:  metrics.Gauge("state_bytes"),
		late:   metrics.Counter("late_events"),
	}
	s.report(s.table.Size())
}

func (s *Store) report(size table.Size) {
	s.gauges.keys.Add(size.Keys - s.reported.Keys)
	s.gauges.timers.Add(size.Timers - s.reported.Timers)
	s.gauges.bytes.Add(size.Bytes - s.reported.Bytes)
	s.reported = size
}

// Restore applies a stored change. Changes must come in order, before any call.
func (s *Store) Restore(c Change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.Oldest == c.Number { // as after a Clear
		s.table = table.New(0)
	}
	err := s.table.Restore(table.Change{Number: c.Number, Oldest: c.Oldest, Data: c.Data})
	if err != nil {
		return fmt.Errorf("change %d to the state of %s: %w", c.Number, s.filter, err)
	}
	s.progress = loadProgress(s.table)
	s.report(s.table.Size())
	return nil
}

// Call is one call of a filter.
type Call struct {
	Keeper Keeper
	// Batch is empty if only timers are to fire.
	Batch *pipeline.Batch
	// Origin names where the batch comes from. Behind names the origins that have events waiting: the watermark waits for them.
	Origin string
	Behind []string
}

// Outcome is what a call has done.
type Outcome struct {
	// Number is that of the last change so far; see [Store.TakeChanges].
	Number uint64
	// More says that an empty batch got only some of the timers that are due.
	More bool
}

// Call runs apply, which must apply the filter to the batch with the context that it is given.
// After an error or a panic, the state is as it was.
func (s *Store) Call(ctx context.Context, call Call, apply func(context.Context) error) (Outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.newRun(ctx, call)
	if s.gauges.bytes.Load() > r.limit-r.limit/8 {
		s.sweep(r, math.MaxInt)
	}
	start := s.table.Savepoint()
	succeeded := false
	defer func() {
		if !succeeded {
			s.table.Rollback(start)
		}
	}()
	if err := apply(context.WithValue(ctx, runKey{}, r)); err != nil {
		return Outcome{}, err
	}
	succeeded = true
	r.finish()
	if !r.more {
		s.closing = nil
	}
	written := s.table.Written() - r.written
	s.takeChange()
	s.sweep(r, sweptInCall+int(2*written/table.PageBytes))
	return Outcome{Number: s.table.Number(), More: r.more}, nil
}

func (s *Store) takeChange() {
	c, changed := s.table.TakeChange()
	if !changed {
		return
	}
	s.outboxMu.Lock()
	defer s.outboxMu.Unlock()
	s.outbox = append(s.outbox, Change{Filter: s.filter, Number: c.Number, Oldest: c.Oldest, Data: c.Data})
}

// Flush makes a change of what was written outside a call, and returns the number of the last change.
func (s *Store) Flush() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.takeChange()
	return s.table.Number()
}

// TakeChanges returns the changes up to a number that it has not returned before.
func (s *Store) TakeChanges(through uint64) []Change {
	s.outboxMu.Lock()
	defer s.outboxMu.Unlock()
	n := 0
	for n < len(s.outbox) && s.outbox[n].Number <= through {
		n++
	}
	taken := slices.Clone(s.outbox[:n])
	s.outbox = slices.Delete(s.outbox, 0, n)
	return taken
}

// sweep frees the values that have expired by a run's time.
func (s *Store) sweep(r *Run, pages int) {
	s.table.Sweep(r.expiredUntil(), pages)
	s.report(s.table.Size())
}

// Tick notes that time has passed in which events could have come. It reports whether a call with an empty batch would
// have work to do.
func (s *Store) Tick(ctx context.Context, call Call, elapsed time.Duration) (due bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quiet += elapsed
	r := s.newRun(ctx, call)
	s.sweep(r, sweptInTick)
	r.advanceWithoutEvent()
	_, timerIsDue := r.dueKind()
	return timerIsDue || r.progress != s.progress || s.table.HasUnstored() || s.table.NeedsCleaning()
}

// CloseWindows makes every timer that is set due, for the next calls with an empty batch. The timers that those set for
// later than all of them stay, or one that repeats would never end.
func (s *Store) CloseWindows() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = map[table.Kind]int64{
		table.EventTimer: s.table.LastDue(table.EventTimer),
		table.ClockTimer: s.table.LastDue(table.ClockTimer),
	}
}
