package flow

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
)

const (
	maxPutBytes = 4 << 20
	// optionalWait bounds a commit to an optional channel that has room but is slow.
	optionalWait = time.Second
)

// commitInOrder stores the jobs. Those that are ready together go as one put, and so share an fsync.
func (f *Flow) commitInOrder() {
	limit := pipeline.Size{Events: f.capacity.Events / 4, Bytes: min(f.capacity.Bytes/4, maxPutBytes)}
	for next := <-f.ordered; next != nil; {
		<-next.ready
		var group []*job
		group, next = f.gather(next, limit)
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
func (f *Flow) gather(first *job, limit pipeline.Size) (group []*job, next *job) {
	group, size := []*job{first}, first.size
	for len(f.ordered) > 0 {
		next = <-f.ordered
		select {
		case <-next.ready:
		default:
			return group, next
		}
		if size = size.Plus(next.size); !size.Within(limit) {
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
		ctx := f.abort
		if j.replay {
			ctx = deadletter.Replaying(ctx)
		}
		if f.dead.Put(ctx, j.letters, nil, expect()) != nil {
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
	bookmarks := f.bookmarksOf(group)
	puts, rooms := make([]pipeline.Put, len(f.channels)), make([]pipeline.Reservation, len(f.channels))
	for _, i := range f.byName {
		put, size := collect(group, func(j *job) part { return j.required[i] })
		if !f.source.Optional[f.channels[i].Name] {
			put.Bookmarks = bookmarks
		}
		if size.Events+len(put.Bookmarks) == 0 {
			continue
		}
		room, err := f.channels[i].Room(f.abort, size)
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
		puts[i].Safe, puts[i].AwaitSinks = expect(), f.source.Ack == "delivered"
		if err := f.channels[i].Store(f.abort, room, puts[i]); err != nil {
			return err
		}
		for _, j := range group {
			f.remove(j, j.required[i].size.Events, &f.Out)
		}
	}
	return nil
}

func (f *Flow) bookmarksOf(group []*job) []pipeline.Bookmark {
	if !f.bookmarks {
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

// putOptional offers events to the optional channels. What they have no room for is lost.
func (f *Flow) putOptional(group []*job) {
	for i, channel := range f.channels {
		put, size := collect(group, func(j *job) part { return j.optional[i] })
		if size.Events == 0 {
			continue
		}
		outcome := &f.Out
		if f.offer(channel.Channel, put, size) == nil {
			channel.CountIn(put)
		} else {
			outcome = &f.Lost
			f.Env.Log.Warn("an optional channel is full or failing; its events are counted as lost", "channel", channel.Name)
		}
		for _, j := range group {
			f.remove(j, j.optional[i].size.Events, outcome)
		}
	}
}

func (f *Flow) offer(channel pipeline.Channel, put pipeline.Put, size pipeline.Size) error {
	ctx, cancel := context.WithTimeout(f.abort, optionalWait)
	defer cancel()
	now, end := context.WithCancel(ctx)
	end()
	room, err := channel.Reserve(now, size)
	if err != nil {
		return err
	}
	defer room.Rollback()
	return room.Commit(ctx, put)
}
