package flow

import (
	"math/bits"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
)

const unroutedReason = `no rule routes this event to a channel; add a default, or set unrouted = "drop" on the selector`

// part is a job's events for one channel.
type part struct {
	batch *pipeline.Batch // nil if there are none
	size  pipeline.Size
	// passed says that the channel has them.
	passed bool
	// own says that the batch shares nothing with the job's, so the channel's filters may edit it.
	own bool
	// stuckAt is the channel's filter that could not work until the shutdown deadline.
	stuckAt *Filter
}

// route divides a job's events among the channels. With no selector, an event that chose none goes to all.
func (f *Flow) route(j *job) {
	all := uint64(1)<<len(j.channels) - 1
	var fallback uint64
	if j.source.Selector == "" {
		fallback = all
	}
	routes := func(e pipeline.Event) (required, optional uint64) {
		required, optional = batches.Routes(e)
		if required|optional == 0 {
			return fallback, 0
		}
		return required, optional
	}

	var someRequire, someOffer uint64 // the channels that some event requires, and that some event has as optional
	allRequire := all                 // the channels that every event requires
	copies := 0
	for e := range j.batch.All() {
		required, optional := routes(e)
		someRequire |= required
		allRequire &= required
		someOffer |= optional
		if required|optional == 0 {
			f.unrouted(j, e)
		} else {
			copies += bits.OnesCount64(required|optional) - 1
		}
	}
	f.add(j, copies)

	j.stampRest()
	j.size = j.batch.Size()
	j.required = make([]part, len(j.channels))
	j.optional = make([]part, len(j.channels))
	view := func(keep func(pipeline.Event) bool) part {
		b := batches.View(j.batch, keep)
		return part{batch: b, size: b.Size()}
	}
	for i := range j.channels {
		bit := uint64(1) << i
		if someRequire&allRequire&bit != 0 {
			j.required[i] = part{batch: j.batch, size: j.size}
		} else if someRequire&bit != 0 {
			j.required[i] = view(func(e pipeline.Event) bool {
				required, _ := routes(e)
				return required&bit != 0
			})
		}
		if someOffer&bit != 0 {
			j.optional[i] = view(func(e pipeline.Event) bool {
				_, optional := routes(e)
				return optional&bit != 0
			})
		}
		if j.arrival != pipeline.NoArrival && j.source.Arrivals[i] == pipeline.NoArrival {
			j.unstamp(&j.required[i])
			j.unstamp(&j.optional[i])
		}
	}
}

func (f *Flow) unrouted(j *job, e pipeline.Event) {
	selector := j.filters[j.ownFilters-1]
	selector.Count("unrouted", 1)
	selector.Out.Add(-1)
	if selector.dropUnrouted {
		selector.Filtered.Add(1)
		f.remove(j, 1, &f.Filtered)
		return
	}
	selector.DeadLettered.Add(1)
	j.letters.Add(pipeline.Failure{Event: e, Reason: unroutedReason}, f.Name, selector.Stage, nil)
}
