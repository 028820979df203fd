package flow

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

const (
	maxPutBytes = 2 << 20
	// yieldAfter is how long a put keeps its reservations while it waits for a channel that nothing drains yet.
	yieldAfter = 100 * time.Millisecond
)

// errYielded says that a put has stored nothing, and has given its reservations up to let others go first.
var errYielded = errors.New("the put has yielded")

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
	group = []*job{first}
	size := first.size
	for len(f.ordered) > 0 {
		next = <-f.ordered
		select {
		case <-next.ready:
		default:
			return group, next
		}
		size = size.Plus(next.size)
		if !size.Within(first.putLimit) || next.wiring != first.wiring {
			return group, next
		}
		group = append(group, next)
	}
	return group, nil
}

// commit stores a group's dead letters, then its events. It fails only past the shutdown deadline, so that no
// later group can be stored after one that was not.
func (f *Flow) commit(group []*job) error {
	expect := countdown(f.expectSafe(group))
	allStored := expect()
	if err := f.store(group, expect); err != nil {
		return err
	}
	for _, j := range group {
		j.awaitParts(expect)
	}
	allStored()
	return nil
}

// store puts a group's dead letters and events, and takes a callback from expect for each put.
func (f *Flow) store(group []*job, expect func() func()) error {
	if f.shutdownExpired.Err() != nil {
		return errStopped
	}
	for _, j := range group {
		if f.putLetters(j, expect) != nil {
			return errStopped
		}
	}
	if f.storeState(f.shutdownExpired, group) != nil || f.putRequired(f.shutdownExpired, group, expect) != nil {
		return errStopped
	}
	f.putOptional(group)
	return nil
}

// countdown returns a function that hands out callbacks. done is called when all of them have been.
func countdown(done func()) (expect func() func()) {
	var left atomic.Int32
	return func() func() {
		left.Add(1)
		return func() {
			if left.Add(-1) == 0 {
				done()
			}
		}
	}
}

// putLetters stores the letters that a job has collected. A replay keeps them, to exchange them for the old ones.
func (f *Flow) putLetters(j *job, expect func() func()) error {
	if j.letters.Len() == 0 || j.replay {
		return nil
	}
	options := deadletter.PutOptions{Safe: expect(), Urgent: func() bool { return f.turnsAwaited.Load() > 0 }}
	if err := f.dead.Put(f.shutdownExpired, j.letters, options); err != nil {
		return err
	}
	f.remove(j, j.letters.Len(), &f.DeadLettered)
	j.letters = deadletter.Letters{}
	return nil
}

// putRequired reserves room in every required channel, and only then commits to each.
func (f *Flow) putRequired(ctx context.Context, group []*job, expect func() func()) error {
	for {
		if err := f.tryRequired(ctx, group, expect); !errors.Is(err, errYielded) {
			return err
		}
	}
}

// awaitRoom waits for room in one of the channels. While other jobs may still put into a channel that it has replaced,
// nothing drains it. Those jobs may need room that the caller has reserved elsewhere, so it then waits only a while.
func (w *wiring) awaitRoom(ctx context.Context, channel int, size pipeline.Size, awaited bool) (transaction.Reservation, error) {
	hasWriters := func(c *stage.Channel) bool { return c.Writers.Load() > 0 }
	if channel == w.byName[0] || !slices.ContainsFunc(w.backlogs[channel], hasWriters) {
		return w.channels[channel].AwaitRoom(ctx, size, awaited)
	}
	limited, cancel := context.WithTimeout(ctx, yieldAfter)
	defer cancel()
	room, err := w.channels[channel].AwaitRoom(limited, size, awaited)
	if err != nil && ctx.Err() == nil {
		return nil, errYielded
	}
	return room, err
}

// tryRequired is one attempt of putRequired.
func (f *Flow) tryRequired(ctx context.Context, group []*job, expect func() func()) error {
	w := group[0].wiring
	bookmarks := f.bookmarksOf(group)
	awaited := group[0].safe != nil
	puts := make([]transaction.Put, len(w.channels))
	rooms := make([]transaction.Reservation, len(w.channels))
	for _, i := range w.byName {
		put, size := requiredOf(group, i)
		if !w.source.Optional[w.channels[i].Name] {
			put.Bookmarks = bookmarks
		}
		if size.Events+len(put.Bookmarks) == 0 {
			continue
		}
		room, err := w.awaitRoom(ctx, i, size, awaited)
		if err != nil {
			return err
		}
		defer room.Rollback()
		puts[i] = put
		rooms[i] = room
	}

	for i, room := range rooms {
		if room == nil {
			continue
		}
		puts[i].Safe = expect()
		puts[i].AwaitSinks = w.source.Ack == "delivered"
		rejected, err := w.channels[i].Store(ctx, room, puts[i])
		if err != nil {
			return err
		}
		f.stored(group, i, rejected)
		if rejected == nil {
			continue
		}
		for _, j := range group {
			if err := f.putLetters(j, expect); err != nil {
				return err
			}
		}
		puts[i].Safe() // a channel that rejects events does not call it
	}
	f.notePut(group, bookmarks)
	return nil
}

// requiredOf returns a group's put into one of its channels.
func requiredOf(group []*job, channel int) (put transaction.Put, size pipeline.Size) {
	for _, j := range group {
		if p := j.required[channel]; p.batch != nil {
			put.Batches = append(put.Batches, p.batch)
			size = size.Plus(p.size)
		}
	}
	return put, size
}

// stored accounts for a group's put into one of its channels, and makes letters of the events that it rejected.
func (f *Flow) stored(group []*job, channel int, rejected []pipeline.Failure) {
	end := 0
	for _, j := range group {
		p := &j.required[channel]
		p.passed = true
		out := p.size.Events
		end += p.size.Events
		for ; len(rejected) > 0 && rejected[0].Index < end; rejected = rejected[1:] {
			j.letters.Add(rejected[0], f.Name, j.channels[channel].Stage, nil)
			out--
		}
		f.remove(j, out, &f.Out)
	}
}
