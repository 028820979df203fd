package flow

import (
	"context"
	"fmt"
	"math"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// Rehearsal takes batches through a flow's filters and routing, in the caller's goroutine, and stores nothing.
type Rehearsal struct {
	// Explain, if set, is told what each call of a filter did. It has no effects for events that "when" passed over.
	Explain func(filter *Filter, effects []batches.Effect)

	flow     *Flow
	stop     context.CancelCauseFunc
	arrived  int64 // the next stamp
	replaced map[*Filter]int64
}

// Routed is what became of a batch in a [Rehearsal].
type Routed struct {
	// Copies holds the events that each channel would get.
	Copies  map[string]*pipeline.Batch
	Letters []deadletter.Letter
}

// NewRehearsal opens the filters of a source. The caller closes the result.
func NewRehearsal(ctx context.Context, c *config.Config, source *config.Source, newStage func(*config.Component) *stage.Stage) (*Rehearsal, error) {
	stopped, stop := context.WithCancelCause(ctx)
	parts := Parts{Source: source, NewStage: newStage, ShutdownExpired: stopped, ChannelsClosed: stopped}
	r := &Rehearsal{flow: New(parts), stop: stop, arrived: clock.Now().UnixNano(), replaced: map[*Filter]int64{}}
	r.flow.rehearsal = r
	change, err := r.flow.Prepare(ctx, parts)
	if err != nil {
		stop(err)
		return nil, err
	}
	w := &wiring{source: source, filters: change.filters, ownFilters: len(source.Steps)}
	for i, name := range source.Channels {
		w.arrival = max(w.arrival, source.Arrivals[i])
		for _, channel := range c.Channels {
			if channel.Name == name {
				w.channels = append(w.channels, &stage.Channel{Stage: newStage(&channel.Component)})
			}
		}
	}
	r.flow.wiring.Store(w)
	return r, nil
}

// Filters returns the source's filters, and then those of its channels.
func (r *Rehearsal) Filters() []*Filter { return r.flow.Filters() }

// Dropped counts the events that a filter has dropped, less those that it replaced with others, as a split does.
func (r *Rehearsal) Dropped(filter *Filter) int64 { return filter.Filtered.Load() - r.replaced[filter] }

// Send takes over b. An error says that a filter cannot work, and ends the rehearsal.
func (r *Rehearsal) Send(b *pipeline.Batch) (Routed, error) { return r.run(&job{batch: b}) }

// Tick gives filter i of [Rehearsal.Filters] a tick, if it has asked for ticks.
func (r *Rehearsal) Tick(i int, last bool) (Routed, error) {
	filter := r.Filters()[i]
	if filter.interval == 0 {
		return Routed{}, nil
	}
	j := &job{batch: pipeline.NewBatch(), ticking: filter, first: i, tick: timerTick}
	if last {
		j.tick = lastTick
	}
	routed, err := r.run(j)
	if err == nil && filter.Env.Health.Err() != nil {
		err = fmt.Errorf("%s: %w", filter.Component, filter.Env.Health.Err())
	}
	return routed, err
}

func (r *Rehearsal) run(j *job) (Routed, error) {
	f := r.flow
	j.wiring = f.wiring.Load()
	j.ready = make(chan struct{})
	j.number = f.jobs
	j.arrived = r.arrived
	f.jobs++
	r.arrived += int64(j.batch.Len()) * stampSpacing
	f.process(j)
	if err := context.Cause(f.shutdownExpired); err != nil {
		return Routed{}, err
	}

	routed := Routed{Copies: map[string]*pipeline.Batch{}, Letters: j.letters.Take()}
	for i, name := range j.source.Channels {
		events := pipeline.NewBatch()
		for _, p := range []part{j.required[i], j.optional[i]} {
			if p.batch != nil {
				events.Append(p.batch, 0, p.batch.Len())
			}
		}
		routed.Copies[name] = events
	}
	return routed, nil
}

// apply calls a filter once on the whole batch. Where an agent would try again, the rehearsal ends.
func (r *Rehearsal) apply(ctx context.Context, s *Filter, b *pipeline.Batch) (result batches.Result, err error) {
	filter := s.filter
	if r.Explain != nil {
		filter.Trace = math.MaxInt32
	}
	err = s.call(ctx, func() (err error) {
		result, err = filter.Apply(ctx, b)
		return err
	})
	r.replaced[s] += int64(result.Replaced)
	if err != nil {
		r.stop(fmt.Errorf("%s cannot work: %w", s.Component, err))
	} else if r.Explain != nil {
		r.Explain(s, result.Effects)
	}
	return result, err
}

// Close closes the filters.
func (r *Rehearsal) Close() error {
	defer r.stop(nil)
	return closeFilters(r.Filters())
}
