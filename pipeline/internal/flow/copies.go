package flow

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// A channel's interceptors work on that channel's copy of a job, between the routing and the put. The copy goes into
// the same put as the source's positions, so a path that is exactly once stays so.

// filterCopies takes a routed job's copies through their channels' filters, from the job's first filter on.
// inOrder makes it wait for its turn at each filter that keeps state.
func (f *Flow) filterCopies(j *job, inOrder bool) {
	for i := j.ownFilters; i < len(j.filters); i++ {
		filter := j.filters[i]
		run := func() {
			switch {
			case i < j.first || j.stuckAt != nil:
			case i == j.first && j.tick != noTick:
				f.tickCopy(j, filter)
			default:
				f.filterRequired(j, filter)
				f.filterOptional(j, filter)
			}
		}
		if inOrder {
			filter.order.pass(j.number, run)
		} else {
			run()
		}
	}
}

// filterRequired tries until the shutdown deadline, as a put into the channel does.
func (f *Flow) filterRequired(j *job, filter *Filter) {
	f.editCopy(j, filter, j.required, func(copied *job) { f.apply(copied, filter) })
}

// filterOptional tries once, since an optional channel must not hold the source back.
func (f *Flow) filterOptional(j *job, filter *Filter) {
	f.editCopy(j, filter, j.optional, func(copied *job) {
		err := f.applyOnce(f.shutdownExpired, copied, filter)
		filter.Env.Health.Report("filtering", err)
		if err == nil {
			return
		}
		copied.queued -= int64(copied.batch.Len())
		f.loseOptional(j.channels[j.indexOf(filter)], copied.batch.Len())
		copied.batch.Release()
		copied.batch = pipeline.NewBatch()
	})
}

// tickCopy makes what a filter emits in a tick the copy of its channel.
func (f *Flow) tickCopy(j *job, filter *Filter) {
	parts := j.required
	if j.source.Optional[filter.channel] {
		parts = j.optional
	}
	parts[j.indexOf(filter)].batch = j.batch // which is empty
	f.editCopy(j, filter, parts, func(copied *job) { f.tick(copied, filter) })
}

// replayCopies is filterCopies for dead letters, which get one attempt.
func (f *Flow) replayCopies(ctx context.Context, j *job) (err error) {
	for _, filter := range j.filters[max(j.first, j.ownFilters):] {
		if slices.Contains(j.passed, filter.Name) {
			continue
		}
		for _, parts := range [][]part{j.required, j.optional} {
			f.editCopy(j, filter, parts, func(copied *job) { err = f.applyToReplay(ctx, copied, filter) })
			if err != nil {
				return fmt.Errorf("%s: %w", filter.Component, err)
			}
		}
	}
	return nil
}

// editCopy calls edit with a job that holds only the part for a filter's channel, if there is one, and takes the
// result back.
func (f *Flow) editCopy(j *job, filter *Filter, parts []part, edit func(copied *job)) {
	channel := j.indexOf(filter)
	p := &parts[channel]
	if p.batch == nil || p.stuckAt != nil {
		return
	}
	if !p.own {
		j.separate(p)
	}
	copied := &job{
		batch: p.batch, wiring: j.wiring, letters: j.letters, queued: j.queued, arrived: j.arrived,
		tick: j.tick, ticking: j.ticking, replay: j.replay, passed: j.passed, state: j.state, number: j.number,
	}
	edit(copied)
	j.letters = copied.letters
	j.queued = copied.queued
	p.batch = copied.batch
	p.stuckAt = copied.stuckAt
	if p.stuckAt != nil || !j.lastOfChannel(filter) {
		return
	}

	if j.source.Arrivals[channel] != pipeline.NoArrival {
		copied.stampRest()
	}
	p.size = p.batch.Size()
	j.size = pipeline.Size{Events: max(j.size.Events, p.size.Events), Bytes: max(j.size.Bytes, p.size.Bytes)}
	if p.size.Events == 0 {
		p.batch.Release()
		*p = part{}
	}
}

// separate gives a part a batch of its own, so that edits to it reach no other channel.
func (j *job) separate(p *part) {
	own := pipeline.NewBatch()
	own.Append(p.batch, 0, p.batch.Len())
	batches.SetChannels(own, j.source.Channels)
	if p.batch != j.batch {
		p.batch.Release()
	}
	p.batch = own
	p.own = true
}

// passedBefore returns the names of the filters of its channel that a job's events have passed when they reach a filter.
func (j *job) passedBefore(at *stage.Stage) (names []string) {
	i := slices.IndexFunc(j.filters, func(s *Filter) bool { return s.Stage == at })
	if i < j.ownFilters {
		return nil
	}
	for _, earlier := range j.filters[j.ownFilters:i] {
		if earlier.channel == j.filters[i].channel && !slices.Contains(j.passed, earlier.Name) {
			names = append(names, earlier.Name)
		}
	}
	return append(names, j.passed...)
}

// indexOf returns the place of a filter's channel among the source's.
func (w *wiring) indexOf(filter *Filter) int { return slices.Index(w.source.Channels, filter.channel) }

// lastOfChannel reports whether no filter of the same channel follows this one.
func (w *wiring) lastOfChannel(filter *Filter) bool {
	next := slices.Index(w.filters, filter) + 1
	return next == len(w.filters) || w.filters[next].channel != filter.channel
}
