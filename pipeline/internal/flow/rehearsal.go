package flow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/internal/standalone"
)

// Rehearsal takes batches through a flow's filters and routing, in the caller's goroutine, and stores nothing.
type Rehearsal struct {
	// Explain, if set, is told what each call of a filter did. It has no effects for events that "when" passed over.
	Explain func(filter *Filter, effects []batches.Effect)

	flow     *Flow
	stop     context.CancelCauseFunc
	arrived  int64 // the next stamp
	replaced map[*Filter]int64
	// alone holds each filter with its state.
	alone map[*Filter]*standalone.Filter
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
	r.alone = map[*Filter]*standalone.Filter{}
	for _, s := range change.filters {
		r.alone[s] = standalone.New(s.filter, s.Env.Metrics)
	}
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

// Wait tells filter i that time has passed with no event. It reports whether [Rehearsal.FireTimers] has work to do.
func (r *Rehearsal) Wait(i int, elapsed time.Duration) (due bool) {
	return r.alone[r.Filters()[i]].Wait(r.flow.shutdownExpired, elapsed)
}

// CloseWindows makes every timer of filter i due. It reports whether [Rehearsal.FireTimers] has work to do.
func (r *Rehearsal) CloseWindows(i int) (due bool) { return r.alone[r.Filters()[i]].CloseWindows() }

// FireTimers takes what the due timers of filter i emit through the rest of the flow. If there is more, call it again.
func (r *Rehearsal) FireTimers(i int) (routed Routed, more bool, err error) {
	ctx := r.flow.shutdownExpired
	s := r.Filters()[i]
	j := &job{batch: pipeline.NewBatch(), wiring: r.flow.wiring.Load(), first: i + 1}
	batches.SetChannels(j.batch, j.source.Channels)
	var result batches.Result
	err = s.call(ctx, func() (err error) {
		result, more, err = r.alone[s].FireTimers(ctx, j.batch)
		return err
	})
	if err != nil {
		return Routed{}, false, fmt.Errorf("%s cannot work: %w", s.Component, err)
	}
	r.flow.account(j, s, result)
	var emitted batches.Effect
	for e := range j.batch.All() {
		if s.channel != "" {
			e.Route(s.channel)
		}
		if r.Explain != nil {
			emitted.Before = append(emitted.Before, batches.SnapshotOf(e))
		}
	}
	if emitted.Before != nil {
		r.Explain(s, []batches.Effect{emitted})
	}
	routed, err = r.run(j)
	return routed, more, err
}

// Restart closes each filter and opens it again. Only the state that an agent would store survives.
func (r *Rehearsal) Restart() error {
	for _, s := range r.Filters() {
		value, err := s.Start(r.flow.shutdownExpired)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Component, err)
		}
		old := s.Interceptor
		s.Interceptor = value.(pipeline.Interceptor)
		if err := errors.Join(s.Close(old), r.alone[s].Restart(s.Interceptor)); err != nil {
			return fmt.Errorf("%s: %w", s.Component, err)
		}
	}
	return nil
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
	filter := r.alone[s]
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
