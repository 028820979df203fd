package journal

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Take implements [transaction.Channel]. It reads ahead by at most two takes and one put, so memory use does not grow with
// the backlog.
func (j *Journal) Take(ctx context.Context, limit pipeline.Size) (transaction.Take, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for {
		err := j.room.Until(ctx, &j.mu, func() bool {
			return !j.reading && (j.queue.Size().Events > 0 || j.unread(&j.cursor))
		})
		if err != nil {
			return nil, err
		}
		have := j.queue.Size()
		if have.Events >= limit.Events || have.Bytes >= limit.Bytes || !j.unread(&j.cursor) {
			return take{j.queue.Take(limit), j}, nil
		}
		if err := j.readAhead(); err != nil && have.Events == 0 {
			return nil, fmt.Errorf("read from %s: %w", j.options.Dir, err)
		} else if err != nil {
			return take{j.queue.Take(limit), j}, nil
		}
	}
}

// cachePut queues a put that has just been synced, if the sinks are keeping up. That saves reading it back from disk.
func (j *Journal) cachePut(put transaction.Put) {
	if j.reading || j.unread(&j.cursor) || !j.queue.Short() {
		return
	}
	j.cursor.next = j.next
	for _, b := range put.Batches {
		j.cursor.next += uint64(j.queue.Add(b, j.cursor.next, time.Now()).Events)
	}
}

func (j *Journal) readAhead() error {
	j.reading = true
	s, err := j.advance(&j.cursor)
	j.reading = false
	j.room.Wake()
	if s.batch != nil {
		j.queue.Push(s.batch, s.first, s.put, s.waiting...)
	} else if err == nil {
		j.lose(s.waiting)
	}
	return err
}

// lose gives up events that cannot be read.
func (j *Journal) lose(events queue.Set) {
	lost := int64(events.Len())
	j.options.Log.Error("events could not be read, and are counted as lost", "dir", j.options.Dir, "events", lost)
	j.backlog.Lost += lost
	j.settle(events, nil)
	j.flush()
}

type take struct {
	*queue.Take
	from *Journal
}

// Commit does not wait for an fsync. If a crash loses it, the events are delivered again, with the earlier bookmarks.
func (t take) Commit(bookmarks []transaction.Bookmark) { t.Postpone(nil, bookmarks) }

func (t take) Postpone(indexes []int, bookmarks []transaction.Bookmark) {
	j := t.from
	j.mu.Lock()
	defer j.mu.Unlock()
	if events, _ := j.queue.Commit(t.Take, indexes); len(events) > 0 {
		j.settle(events, bookmarks)
		j.flush()
	}
}

// Merge implements [queue.Merger].
func (t take) Merge(other transaction.Take) {
	j := t.from
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queue.Merge(t.Take, other.(take).Take)
}

// Resume implements [queue.Resumer].
func (j *Journal) Resume() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queue.Resume()
	j.room.Wake()
}

func (t take) Rollback() {
	j := t.from
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queue.Rollback(t.Take)
	j.room.Wake()
}
