package flow

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
)

// division is the state of a job whose output is stored in parts, so that it need not all be in memory at once.
// The job's worker stores every part but the last, which goes the usual way.
type division struct {
	whole *job
	// expect hands out a callback for each put of an early part, and last is the one that stands for the last part.
	expect func() func()
	last   func()
	// safe is called once all of those have been.
	safe func()
}

func (j *job) divide() {
	d := &division{whole: j}
	d.expect = countdown(func() { d.safe() })
	d.last = d.expect()
	j.division = d
}

// whole returns the job that j is a part of, or j.
func (j *job) whole() *job {
	if j.division == nil {
		return j
	}
	return j.division.whole
}

// divisible returns the test of where a filter may divide a job's batch, or nil if it may not.
func (j *job) divisible(s *Filter) func(pipeline.Event) bool {
	switch {
	case j.replay || s.channel != "" || !slices.Contains(j.filters, s):
		return nil
	case j.bookmarkers != nil && j.followsKeeper(s): // whose state is already that after the whole batch
		return nil
	case j.mark == nil || j.bookmarkers == nil:
		return func(pipeline.Event) bool { return true }
	case j.reordered:
		return nil
	}
	// Each put must say where reading goes on, or a crash would repeat it.
	return func(e pipeline.Event) bool { return j.mark.Before(e.ID()) != nil }
}

// sendAhead takes what filter s has made of the start of a job through the later filters and into the channels.
// It leaves the job with rest, and reports false past the shutdown deadline.
func (f *Flow) sendAhead(j *job, s *Filter, rest *pipeline.Batch) bool {
	if j.division == nil {
		j.divide()
	}
	whole := j.division.whole
	head := &job{
		batch: j.batch, letters: j.letters, queued: j.queued - int64(rest.Len()),
		wiring: j.wiring, arrived: j.arrived, safe: j.safe, division: j.division, state: j.state, reordered: j.reordered,
	}
	defer head.releaseBatches()
	if j.mark != nil {
		head.mark = j.mark.Before(rest.At(0).ID())
	}
	j.batch = rest
	j.letters = deadletter.Letters{}
	j.queued = int64(rest.Len())

	f.awaitEarlierJobs(whole)
	for _, later := range j.filters[slices.Index(j.filters, s)+1 : j.ownFilters] {
		if head.stuckAt == nil {
			f.apply(head, later)
		}
	}
	if head.stuckAt == nil {
		f.route(head)
	}
	f.filterCopies(head, false)
	if f.store([]*job{head}, j.division.expect) == nil {
		return true
	}
	if !f.comesAgain(whole) {
		f.keepUnstored(head)
	}
	return false
}

// awaitParts makes the commit of a job's last part wait until the earlier ones are safe too.
func (j *job) awaitParts(expect func() func()) {
	if d := j.division; d != nil {
		d.safe = expect()
		d.last()
	}
}
