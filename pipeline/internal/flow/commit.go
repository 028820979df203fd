package flow

import (
	"context"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

const maxPutBytes = 2 << 20

// commitInOrder stores the jobs. Those that are ready together go as one put, and so share an fsync.
func (f *Flow) commitInOrder() {
	for next := <-f.ordered; next != nil; {
		<-next.ready
		var group []*job
		group, next = f.gather(next)
		err := f.commit(group)
		for _, j := range group {
			f.leave(j, err)
		}
		if next == nil {
			next = <-f.ordered
		}
	}
}

// gather returns first and the ready jobs behind it, and the job after those if it has seen one.
func (f *Flow) gather(first *job) (group []*job, next *job) {
	group, size := []*job{first}, first.size
	for len(f.ordered) > 0 {
		next = <-f.ordered
		select {
		case <-next.ready:
		default:
			return group, next
		}
		if size = size.Plus(next.size); !size.Within(first.putLimit) || next.wiring != first.wiring {
			return group, next
		}
		group = append(group, next)
	}
	return group, nil
}

// commit stores a group's dead letters, then its events. It fails only past the shutdown deadline, so that no
// later group can be stored after one that was not.
func (f *Flow) commit(group []*job) error {
	for _, j := range group {
		if j.err != nil {
			return errStopped
		}
	}
	if f.abort.Err() != nil {
		return errStopped
	}

	var unsafe atomic.Int32
	expect := func() (safe func()) {
		unsafe.Add(1)
		return func() {
			if unsafe.Add(-1) == 0 {
				f.settle(group)
			}
		}
	}
	allStored := expect()

	for _, j := range group {
		if j.letters.Len() == 0 {
			continue
		}
		if f.dead.Put(f.deadContext(j), j.letters, nil, expect()) != nil {
			return errStopped
		}
		j.failed = j.letters.Len()
		f.remove(j, j.failed, &f.DeadLettered)
	}
	if f.putRequired(group, expect) != nil {
		return errStopped
	}
	f.putOptional(group)
	allStored()
	return nil
}

func collect(group []*job, pick func(*job) part) (put pipeline.Put, size pipeline.Size) {
	for _, j := range group {
		if p := pick(j); p.batch != nil {
			put.Batches, size = append(put.Batches, p.batch), size.Plus(p.size)
		}
	}
	return put, size
}

// putRequired reserves room in every required channel, and only then commits to each.
func (f *Flow) putRequired(group []*job, expect func() func()) error {
	w, bookmarks := group[0].wiring, f.bookmarksOf(group)
	puts, rooms := make([]pipeline.Put, len(w.channels)), make([]pipeline.Reservation, len(w.channels))
	for _, i := range w.byName {
		put, size := collect(group, func(j *job) part { return j.required[i] })
		if !w.source.Optional[w.channels[i].Name] {
			put.Bookmarks = bookmarks
		}
		if size.Events+len(put.Bookmarks) == 0 {
			continue
		}
		room, err := w.channels[i].Room(f.abort, size)
		if err != nil {
			return err
		}
		defer room.Rollback()
		puts[i], rooms[i] = put, room
	}

	for i, room := range rooms {
		if room == nil {
			continue
		}
		puts[i].Safe, puts[i].AwaitSinks = expect(), w.source.Ack == "delivered"
		rejected, err := w.channels[i].Store(f.abort, room, puts[i])
		if err == nil {
			err = f.stored(group, func(j *job) part { return j.required[i] }, w.channels[i], rejected, puts[i].Safe)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stored accounts for a group's put, and dead-letters the events that the channel rejected.
func (f *Flow) stored(group []*job, pick func(*job) part, into *stage.Channel, rejected []pipeline.Failure, safe func()) error {
	if rejected != nil {
		var letters deadletter.Letters
		for _, failure := range rejected {
			letters.Add(failure, f.Name, into.Stage)
		}
		if err := f.dead.Put(f.deadContext(group[0]), letters, nil, safe); err != nil {
			return err
		}
	}
	passed := 0
	for _, j := range group {
		events, failed := pick(j).size.Events, 0
		for passed += events; len(rejected) > 0 && rejected[0].Index < passed; rejected = rejected[1:] {
			failed++
		}
		j.failed += failed
		f.remove(j, failed, &f.DeadLettered)
		f.remove(j, events-failed, &f.Out)
	}
	return nil
}

func (f *Flow) deadContext(j *job) context.Context {
	if j.replay {
		return deadletter.Replaying(f.abort)
	}
	return f.abort
}

// bookmarksOf returns none while events of an earlier wiring are only in memory: a restart would skip them.
func (f *Flow) bookmarksOf(group []*job) []pipeline.Bookmark {
	f.mu.Lock()
	unmarked := f.unmarked
	f.mu.Unlock()
	if !group[0].bookmarks || unmarked > 0 {
		return nil
	}
	var marks []*position.Mark
	for _, j := range group {
		if j.mark != nil {
			marks = append(marks, j.mark)
		}
	}
	return f.positions.Bookmarks(marks)
}
