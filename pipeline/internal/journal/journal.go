// Package journal is Sluice's one durable queue: a segmented, checksummed log of batches, of the takes that
// removed them, and of bookmarks. The file and spillable channels, the dead letters and the sinks' ledger are all
// journals. docs/formats.md gives the bytes.
//
// Invariants:
//
//   - A put is one record, and is acknowledged and readable only after an fsync.
//   - A sync counts only if the segment still has its name. One that was removed is written again from the open file.
//   - A take's commit and its bookmarks are one record. It is synced before anything relies on it: before a
//     segment is deleted, and before Record returns.
//   - Every segment starts with a checkpoint, so opening reads only the last one.
//   - A file is never written again after an error. Work continues in a new segment, whose checkpoint comes from
//     memory, so a failed fsync is never retried. Each run starts a new segment too, if the disk has room.
package journal

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Options says where a journal is and how large it may grow.
type Options struct {
	// FS defaults to the real filesystem.
	FS       disk.FS
	Dir      string
	Capacity pipeline.Size
	// SegmentBytes defaults to an eighth of the capacity, between 64 KiB and 16 MiB.
	SegmentBytes int64
	// Log receives reports of damage.
	Log *slog.Logger
	// ReadOnly changes nothing on disk, and is safe beside a running agent. Only Scan, Backlog and Bookmarks work.
	ReadOnly bool
}

// Journal is a [transaction.Bookmarker], and has the transactions of a [transaction.Channel].
type Journal struct {
	options Options

	mu       sync.Mutex
	room     queue.Room
	state    state
	segments []segment
	next     uint64 // the number of the next event to be put; all before it are on disk
	backlog  transaction.Backlog
	receipts queue.Receipts

	unwritten   state      // the changes to state that are not in the log yet
	requests    []*request // the callers that wait for an fsync
	writing     bool       // someone is using writer
	writer      writer
	shrinkTimer *time.Timer
	closed      bool

	queue   queue.Queue // events that were read ahead or rolled back
	reading bool        // someone is using cursor
	cursor  cursor
}

// Backlog implements [transaction.Channel]. Its bytes are an estimate, from the size of the segments.
func (j *Journal) Backlog() transaction.Backlog {
	j.mu.Lock()
	defer j.mu.Unlock()
	backlog := j.backlog
	backlog.Oldest = j.queue.Oldest()
	return backlog
}

// Next returns the number that the next event will get.
func (j *Journal) Next() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.next
}

// Resize changes the capacity. Events above it stay.
func (j *Journal) Resize(capacity pipeline.Size) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.room.Capacity = capacity
	j.room.Wake()
}

// Drain implements [transaction.Channel].
func (j *Journal) Drain(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.room.Until(ctx, &j.mu, func() bool { return j.backlog.Events == 0 })
}

// Bookmarks implements [transaction.Bookmarker].
func (j *Journal) Bookmarks(prefix string) []transaction.Bookmark {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state.list(prefix)
}

// Record implements [transaction.Bookmarker].
func (j *Journal) Record(bookmarks ...transaction.Bookmark) error { return j.Remove(nil, bookmarks...) }

// Remove durably deletes events that [Journal.Scan] has visited. It must not be mixed with takes.
func (j *Journal) Remove(events queue.Set, bookmarks ...transaction.Bookmark) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.settle(events, bookmarks)
	return j.await(new(request))
}

// Waiting reports whether an event that [Journal.Scan] showed has not been removed since.
func (j *Journal) Waiting(number uint64) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state.settled.CountMissing(queue.Range{From: number, To: number + 1}) == 1
}

// settle removes events and sets bookmarks in memory. The next write stores that.
func (j *Journal) settle(events queue.Set, bookmarks []transaction.Bookmark) {
	j.state.apply(events, bookmarks)
	j.unwritten.apply(events, bookmarks)
	for _, r := range events {
		j.receipts.Settle(r)
	}
	j.updateBacklog()
}

// events returns the events that segment i holds, or held.
func (j *Journal) events(i int) queue.Range {
	if i+1 < len(j.segments) {
		return queue.Range{From: j.segments[i].first, To: max(j.segments[i].first, j.segments[i+1].first)}
	}
	return queue.Range{From: j.segments[i].first, To: j.next}
}

func (j *Journal) updateBacklog() {
	size := pipeline.Size{Events: int(j.state.settled.CountMissing(queue.Range{To: j.next}))}
	for i, s := range j.segments {
		if all := j.events(i); all.Len() > 0 {
			size.Bytes += int64(float64(s.size) * float64(j.state.settled.CountMissing(all)) / float64(all.Len()))
		}
	}
	j.backlog.Size = size
	j.room.Wake()
}

// Close syncs what is committed. No transaction may be open.
func (j *Journal) Close() error {
	if j.options.ReadOnly {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	err := j.verify(true)
	err = errors.Join(err, j.await(&request{shrink: true}))
	j.closed = true
	j.shrinkTimer.Stop()
	_ = j.room.Until(context.Background(), &j.mu, func() bool { return !j.writing && !j.reading })
	j.writer.close()
	j.cursor.close()
	return err
}
