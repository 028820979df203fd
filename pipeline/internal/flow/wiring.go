package flow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// wiring is a flow's filters and channels under one config. A job keeps the wiring that it entered with, which lets a
// reload take effect between two batches, with no pause. Only its count of replays ever changes.
type wiring struct {
	source     *config.Source
	filters    []*Filter // the source's own, and then those of its channels
	ownFilters int
	keepers    bool             // the agent keeps state for some of the filters
	channels   []*stage.Channel // in the order of source.Channels
	byName     []int            // the order in which every flow reserves room, so that none waits for another
	capacity   pipeline.Size    // of the smallest required channel
	putLimit   pipeline.Size
	// backlogs holds, for each channel, the earlier ones that its sinks drain first.
	backlogs [][]*stage.Channel
	// bookmarkers are the channels whose puts carry the source's positions.
	bookmarkers []transaction.Bookmarker
	arrival     pipeline.Arrival // the most that any channel needs
	workers     int              // that have something to do
	depth       int              // how many full batches may be in flight
	replays     int              // that are using it; guarded by the flow's lock
}

func newWiring(parts Parts, filters []*Filter) *wiring {
	source := parts.Source
	w := &wiring{
		source:      source,
		filters:     filters,
		ownFilters:  len(source.Steps),
		keepers:     slices.ContainsFunc(filters, isKeeper),
		workers:     1,
		capacity:    pipeline.Size{Events: 1 << 30, Bytes: 1 << 30},
		putLimit:    pipeline.Size{Events: math.MaxInt, Bytes: maxPutBytes},
		bookmarkers: bookmarkers(parts),
	}
	for _, need := range source.Arrivals {
		w.arrival = max(w.arrival, need)
	}
	if len(filters) > 0 {
		w.workers = runtime.GOMAXPROCS(0)
	}
	w.depth = w.workers + 3 // a batch for each worker, and a few for the committer
	durable := w.keepers
	for _, name := range source.Channels {
		channel := parts.Channels[name]
		channel.Writers.Add(1)
		traits := channel.Traits()
		w.channels = append(w.channels, channel)
		w.backlogs = append(w.backlogs, parts.Backlogs[name])
		durable = durable || traits.Durable
		if !source.Optional[name] {
			w.capacity = w.capacity.Min(traits.Capacity)
		}
		// A put that fills a channel would have to wait until that is empty.
		w.putLimit = w.putLimit.Min(pipeline.Size{Events: traits.Capacity.Events / 4, Bytes: traits.Capacity.Bytes / 4})
	}
	if durable {
		w.depth += int(min(2*maxPutBytes/source.BatchBytes, 32)) // a put that is being synced, and the next
	}
	for _, name := range slices.Sorted(slices.Values(source.Channels)) {
		w.byName = append(w.byName, slices.Index(source.Channels, name))
	}
	return w
}

// stopWriting says that no job will put through this wiring any more.
func (w *wiring) stopWriting() {
	for _, channel := range w.channels {
		channel.Writers.Add(-1)
	}
}

// Change is a new wiring whose filters are open. It goes to [Flow.Rewire], or is discarded.
type Change struct {
	parts   Parts
	filters []*Filter
	// Opened holds the filters that are new or differ. The others go on as they are, with their state.
	Opened []*Filter
}

// Prepare does the part of a change that can fail. The flow goes on meanwhile.
func (f *Flow) Prepare(ctx context.Context, parts Parts) (*Change, error) {
	change := &Change{parts: parts}
	for _, c := range slices.Concat(parts.Source.Steps, parts.Source.ChannelSteps) {
		st := parts.NewStage(&c.Component)
		st.Env = withSource(st.Env, f.Name)
		filter := find(f.Filters(), st.Label())
		if filter != nil {
			st.Record = filter.Record
		}
		if filter == nil || filter.Fingerprint != c.Fingerprint || filter.outdated() {
			var err error
			if filter, err = openFilter(ctx, f.shutdownExpired, c, st); err != nil {
				return nil, errors.Join(fmt.Errorf("%s: %w", c, err), change.Discard())
			}
			change.Opened = append(change.Opened, filter)
		}
		filter.follow(change.filters)
		change.filters = append(change.filters, filter)
	}
	return change, nil
}

// withSource returns a filter's Env, whose log and health also name the source that it works for.
func withSource(env pipeline.Env, source string) pipeline.Env {
	named := pipeline.NewEnv(env.Name, env.Log.With("source", source))
	env.Log = named.Log
	env.Health = named.Health
	return env
}

// Discard closes what Prepare opened.
func (c *Change) Discard() error { return closeFilters(c.Opened) }

// replacedWiring is a replaced wiring, with the filters that went out with it. Jobs before until may still use them.
type replacedWiring struct {
	*wiring
	retired []*Filter
	until   uint64
}

// Rewire makes the next batch use the new wiring. It never waits for those in flight.
func (f *Flow) Rewire(change *Change) {
	w := newWiring(change.parts, change.filters)
	f.mu.Lock()
	old := replacedWiring{wiring: f.wiring.Load()}
	for _, filter := range old.filters {
		if !slices.Contains(w.filters, filter) {
			old.retired = append(old.retired, filter)
			if f.admitted > filter.since {
				f.pushLastTick(filter)
			}
		}
	}
	for _, filter := range change.Opened {
		filter.succeed(find(old.filters, filter.Label()))
		filter.begin(f)
	}
	f.wiring.Store(w)
	if w.keepers {
		f.announceKeeper()
	}
	f.positions.UseBookmarks(w.bookmarkers != nil)
	old.until = f.jobs
	f.replaced = append(f.replaced, old)
	f.room.Capacity = pipeline.Size{Events: w.depth * w.source.BatchSize, Bytes: int64(w.depth) * int64(w.source.BatchBytes)}
	f.room.Wake()
	for _, filter := range old.retired {
		filter.retire()
	}
	f.mu.Unlock()
	f.releaseReplaced()
}

// releaseReplaced frees the wirings that no job uses any more.
func (f *Flow) releaseReplaced() {
	f.mu.Lock()
	n := 0
	for n < len(f.replaced) && f.replaced[n].until <= f.left && f.replaced[n].replays == 0 {
		n++
	}
	done := slices.Clone(f.replaced[:n])
	f.replaced = slices.Delete(f.replaced, 0, n)
	f.mu.Unlock()
	for _, old := range done {
		f.withdrawBookmarks(old.wiring, f.wiring.Load().bookmarkers)
		old.stopWriting()
		if slices.ContainsFunc(old.retired, isKeeper) {
			f.warnOfUnusedState()
		}
		if err := closeFilters(old.retired); err != nil {
			f.Env.Log.Warn("closing a replaced filter failed", "error", err)
		}
	}
}

// successors returns the filters that now do the work of a retired one: that of its name, or else the new ones in its place.
func (f *Flow) successors(old *wiring, retired *Filter) []*Filter {
	if namesake := find(f.Filters(), retired.Label()); namesake != nil {
		return []*Filter{namesake}
	}
	return slices.DeleteFunc(slices.Clone(f.Filters()), func(s *Filter) bool {
		return s.channel != retired.channel || find(old.filters, s.Label()) != nil
	})
}
