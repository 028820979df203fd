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
)

// wiring is a flow's steps and channels under one config. But for its count of replays it never changes, and a job keeps the one that it
// entered with. That is what lets a reload take effect between two batches, with no pause.
type wiring struct {
	source   *config.Source
	steps    []*Step
	channels []*stage.Channel // in the order of source.Channels
	byName   []int            // the order in which every flow reserves room, so that none waits for another
	capacity pipeline.Size    // of the smallest required channel
	putLimit pipeline.Size
	// bookmarkers are the required channels if every put carries positions to all of them, and otherwise nil.
	bookmarkers []pipeline.Bookmarker
	arrival     pipeline.Arrival // the most that any channel needs
	workers     int              // that have something to do
	depth       int              // how many full batches may be in flight
	replays     int              // that are using it; guarded by the flow's lock
}

func newWiring(parts Parts, steps []*Step) *wiring {
	source := parts.Source
	w := &wiring{
		source: source, steps: steps, workers: 1,
		capacity: pipeline.Size{Events: 1 << 30, Bytes: 1 << 30}, putLimit: pipeline.Size{Events: math.MaxInt, Bytes: maxPutBytes},
	}
	if source.Recovery() == pipeline.Bookmarked {
		w.bookmarkers = bookmarkers(parts)
	}
	for _, need := range source.Arrivals {
		w.arrival = max(w.arrival, need)
	}
	if len(steps) > 0 {
		w.workers = runtime.GOMAXPROCS(0)
	}
	w.depth = w.workers + 3 // a batch for each worker, and a few for the committer
	durable := false
	for _, name := range source.Channels {
		channel := parts.Channels[name]
		channel.Writers.Add(1)
		traits := channel.Traits()
		if w.channels, durable = append(w.channels, channel), durable || traits.Durable; !source.Optional[name] {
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

// letGo says that no job will put through this wiring any more.
func (w *wiring) letGo() {
	for _, channel := range w.channels {
		channel.Writers.Add(-1)
	}
}

// Change is a new wiring whose steps are open. It goes to [Flow.Rewire], or is discarded.
type Change struct {
	parts Parts
	steps []*Step
	// Opened holds the steps that are new or differ. The others go on as they are, with their state.
	Opened []*Step
}

// Prepare does the part of a change that can fail. The flow goes on meanwhile.
func (f *Flow) Prepare(ctx context.Context, parts Parts) (*Change, error) {
	change := &Change{parts: parts}
	for _, c := range parts.Source.Steps {
		st := parts.NewStage(&c.Component)
		st.Env = st.Env.With("source", f.Name)
		step := find(f.Steps(), st.Label())
		if step != nil {
			st.Record = step.Record
		}
		if step == nil || step.Fingerprint != c.Fingerprint {
			var err error
			if step, err = openStep(ctx, f.abort, c, st); err != nil {
				return nil, errors.Join(fmt.Errorf("%s: %w", c, err), change.Discard())
			}
			change.Opened = append(change.Opened, step)
		}
		change.steps = append(change.steps, step)
	}
	return change, nil
}

// Discard closes what Prepare opened.
func (c *Change) Discard() error { return closeSteps(c.Opened) }

// leftover is a replaced wiring, with the steps that went out with it. Jobs before until may still use them.
type leftover struct {
	*wiring
	retired []*Step
	until   uint64
}

// Rewire makes the next batch take the new way. It never waits for those in flight.
func (f *Flow) Rewire(change *Change) {
	w := newWiring(change.parts, change.steps)
	f.mu.Lock()
	old := leftover{wiring: f.wiring.Load()}
	for _, step := range old.steps {
		if !slices.Contains(w.steps, step) {
			if old.retired = append(old.retired, step); f.admitted > step.since {
				f.pushLastTick(step)
			}
		}
	}
	for _, step := range change.Opened {
		step.begin(f)
	}
	f.wiring.Store(w)
	f.positions.UseBookmarks(w.bookmarkers != nil)
	old.until = f.jobs
	f.replaced = append(f.replaced, old)
	f.room.Capacity = pipeline.Size{Events: w.depth * w.source.BatchSize, Bytes: int64(w.depth) * int64(w.source.BatchBytes)}
	f.room.Wake()
	for _, step := range old.retired {
		step.retire()
	}
	f.mu.Unlock()
	f.sweep()
}

// sweep frees the wirings that no job uses any more.
func (f *Flow) sweep() {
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
		old.letGo()
		if err := closeSteps(old.retired); err != nil {
			f.Env.Log.Warn("closing a replaced step failed", "error", err)
		}
	}
}

// standIns returns the steps that now do the work of a retired one: that of its name, or else the new ones.
func (f *Flow) standIns(old *wiring, retired *Step) []*Step {
	if heir := find(f.Steps(), retired.Label()); heir != nil {
		return []*Step{heir}
	}
	return slices.DeleteFunc(slices.Clone(f.Steps()), func(s *Step) bool { return find(old.steps, s.Label()) != nil })
}
