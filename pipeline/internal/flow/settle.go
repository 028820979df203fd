package flow

import (
	"container/list"
	"context"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// unsafeGroup is jobs that share a put, from then until their events are safe.
type unsafeGroup struct {
	jobs []*job
	// inOrder says that they have passed the flow's own state. That is one history for all origins, so their positions
	// may move only after those of all earlier jobs.
	inOrder bool
	safe    bool
}

// expectSafe returns the function to call when a group's events are safe. Groups must come in order.
func (f *Flow) expectSafe(jobs []*job) (safe func()) {
	group := &unsafeGroup{jobs: jobs}
	group.inOrder = slices.ContainsFunc(jobs, func(j *job) bool { return j.state.isUsed() && j.state.partition == nil })
	f.mu.Lock()
	defer f.mu.Unlock()
	place := f.unsafeGroups.PushBack(group)
	return func() { f.becomeSafe(place) }
}

// becomeSafe must not block, since a channel may call it with its lock held.
func (f *Flow) becomeSafe(place *list.Element) {
	group := place.Value.(*unsafeGroup)
	if !group.inOrder {
		f.settle(group.jobs)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	group.safe = true
	if !group.inOrder {
		f.unsafeGroups.Remove(place)
	}
	if first := f.unsafeGroups.Front(); first != nil && first.Value.(*unsafeGroup).safe && !f.settling {
		f.settling = true
		go f.settleInOrder()
	}
}

// settleInOrder commits the state of the safe groups at the front, until there are none.
func (f *Flow) settleInOrder() {
	for jobs := f.takeSafeJobs(); jobs != nil; jobs = f.takeSafeJobs() {
		var marks []*position.Mark
		awaited := false
		for _, j := range jobs {
			awaited = awaited || j.safe != nil
			if j.state != nil {
				marks = append(marks, j.state.marks...)
			}
			if j.mark != nil && f.state.inPositions {
				marks = append(marks, j.mark)
			}
		}
		f.state.commits.Settle(marks...)
		// A sender or a broker must not hear that events are safe while their trace in the state is not.
		if awaited || !f.state.inPositions {
			if stage.Retry(f.channelsClosed, f.Env.Health, "saving positions", f.state.commits.Save) != nil {
				continue
			}
		}
		f.settle(jobs)
	}
}

// hasSettled waits briefly for the positions to move over the groups that are safe, and reports whether they have.
func (f *Flow) hasSettled() bool {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.room.Until(ctx, &f.mu, func() bool { return !f.settling }) == nil
}

func (f *Flow) takeSafeJobs() (jobs []*job) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for first := f.unsafeGroups.Front(); first != nil && first.Value.(*unsafeGroup).safe; first = f.unsafeGroups.Front() {
		jobs = append(jobs, f.unsafeGroups.Remove(first).(*unsafeGroup).jobs...)
	}
	if jobs == nil {
		f.settling = false
		f.room.Wake()
	}
	return jobs
}

// settle moves the positions over jobs whose events are safe, and tells those who wait for them.
func (f *Flow) settle(jobs []*job) {
	for _, j := range jobs {
		if j.mark != nil {
			f.positions.Settle(j.mark)
		}
		if j.safe != nil {
			close(j.safe)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, j := range jobs {
		if j.withoutBookmarks {
			f.withoutBookmarks--
		}
	}
	f.unsafe -= len(jobs)
	if f.unsafe == 0 {
		f.room.Wake()
	}
}
