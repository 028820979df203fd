package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// A journal with no waiting events replaces its last segment with an empty one, to free the disk. It does so after it
// has been idle for shrinkAfter, if the segment holds at least shrinkBytes.
const (
	shrinkAfter = time.Second
	shrinkBytes = 64 << 10
)

var errClosed = errors.New("the journal is closed")

// request is a caller's wait for an fsync, usually of a put.
type request struct {
	put      transaction.Put
	record   []byte // nil if there is no put
	events   int
	reserved *pipeline.Size
	shrink   bool // start a new segment if this one is drained

	done bool
	err  error
}

// await returns once r is on disk. The first caller that finds the writer free writes and syncs for all who wait, as a
// group commit. Like the other functions of this file, it is called with mu held.
func (j *Journal) await(r *request) error {
	if j.closed {
		return errClosed
	}
	j.requests = append(j.requests, r)
	_ = j.room.Until(context.Background(), &j.mu, func() bool { return r.done || !j.writing })
	if !r.done {
		j.flush()
	}
	return r.err
}

// flush writes the waiting requests and state changes, unless another goroutine is writing.
func (j *Journal) flush() {
	if j.writing || j.closed {
		return
	}
	j.writing = true
	for again := true; again; again = len(j.requests) == 0 && !j.unwritten.empty() {
		group := j.requests
		j.requests = nil
		j.commit(group)
	}
	j.writing = false
	if j.backlog.Events == 0 && j.writer.written() >= shrinkBytes {
		j.shrinkTimer.Reset(shrinkAfter)
	}
	j.room.Wake()
}

func (j *Journal) shrink() {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = j.await(&request{shrink: true}) // a failure shows at the next put
}

func (j *Journal) commit(group []*request) {
	var puts []*request
	shrink := false
	for _, r := range group {
		shrink = shrink || r.shrink
		if r.record != nil {
			puts = append(puts, r)
		}
	}
	written := j.writer.written()
	full := written >= j.options.SegmentBytes || shrink && j.backlog.Events == 0 && written >= shrinkBytes

	putErr := j.write(puts, full, len(group) > 0)
	err := putErr
	if err != nil {
		// The puts fail, and their sources try again. If the error made the segment unusable, the state goes into a new
		// one at once. The new segment starts at the failed puts' numbers, which makes their records void.
		err = j.write(nil, false, true)
	}
	if errors.Is(err, syscall.ENOSPC) {
		j.makeRoom()
	}

	for _, r := range group {
		r.done = true
		r.err = err
		if r.record != nil {
			r.err = putErr
		}
		if r.err != nil {
			r.err = fmt.Errorf("write to %s: %w", j.options.Dir, r.err)
		}
	}
}

// write stores the state's changes and the puts, with mu released meanwhile.
func (j *Journal) write(puts []*request, full, sync bool) error {
	roll := full && j.writer.hasSpare || !j.writer.usable() // leave a usable segment only if there is a spare file
	var control []byte
	if roll {
		control = encodeState(kindCheckpoint, &j.state)
	} else if !j.unwritten.empty() {
		control = encodeState(kindSettle, &j.unwritten)
	}
	j.unwritten = state{isDelta: true}
	drained := j.drained()
	if last := len(j.segments) - 1; roll && last >= 0 && j.state.settled.CountMissing(j.events(last)) == 0 {
		drained = append(drained, j.segments[last])
	}
	next := j.next
	oldest := j.state.firstWaiting(0)

	j.mu.Unlock()
	var err error
	if roll {
		err = j.writer.roll(next, control)
	} else if control != nil {
		err = j.writer.append(control, 0)
	}
	if err == nil && (len(puts) > 0 || full) {
		spareErr := j.writer.keepSpare()
		if len(puts) > 0 {
			err = spareErr
		}
	}
	for _, r := range puts {
		if err == nil {
			err = j.writer.append(r.record, next)
			next += uint64(r.events)
		}
	}
	if err == nil && (sync || len(drained) > 0) {
		err = j.writer.sync(next, oldest)
	}
	j.mu.Lock()

	j.track(j.writer.segment)
	if err == nil {
		j.publish(puts)
		j.delete(drained)
	}
	return err
}

// track notes the size of the writer's segment, which may be a new one.
func (j *Journal) track(s segment) {
	switch last := len(j.segments) - 1; {
	case s.size == 0: // it has not started one yet
	case last >= 0 && j.segments[last].index == s.index:
		j.segments[last] = s
	default:
		j.segments = append(j.segments, s)
	}
}

// publish makes synced puts visible.
func (j *Journal) publish(puts []*request) {
	for _, r := range puts {
		events := queue.Range{From: j.next, To: j.next + uint64(r.events)}
		j.cachePut(r.put)
		j.next = events.To
		j.state.apply(nil, r.put.Bookmarks)
		j.room.Free(r.reserved)
		if r.put.AwaitSinks {
			j.receipts.Add(events, r.put.Safe)
		} else if r.put.Safe != nil {
			r.put.Safe()
		}
	}
	j.updateBacklog()
}

// drained returns the segments, other than the last, that hold no waiting event.
func (j *Journal) drained() (segments []segment) {
	for i := range len(j.segments) - 1 {
		if j.state.settled.CountMissing(j.events(i)) == 0 {
			segments = append(segments, j.segments[i])
		}
	}
	return segments
}

// makeRoom deletes drained segments on a full disk, where the record that they are drained could not be written. It
// deletes strictly from the front, so that after a crash Open sees that events are missing, and marks every bookmark as
// suspect.
func (j *Journal) makeRoom() {
	for len(j.segments) > 1 && j.state.settled.CountMissing(j.events(0)) == 0 {
		first := j.segments[0]
		if j.options.FS.SyncDir(j.options.Dir) != nil {
			return
		}
		j.delete([]segment{first})
		if j.segments[0] == first {
			return
		}
	}
}

// delete removes segments. One that cannot be removed is tried again at the next write.
func (j *Journal) delete(segments []segment) {
	for _, s := range segments {
		j.mu.Unlock()
		gone := j.writer.remove(s)
		j.mu.Lock()
		if !gone {
			continue
		}
		j.segments = slices.DeleteFunc(j.segments, func(other segment) bool { return other.index == s.index })
		if !j.reading && j.cursor.scanner.segment == s.index {
			j.cursor.close() // an open file keeps its space
		}
	}
}
