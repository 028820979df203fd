package deadletter

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

const logEvery = 30 * time.Second

// PutOptions adjust a [Store.Put]. All may be left out.
type PutOptions struct {
	// Safe is called once the letters are safe.
	Safe func()
	// Drains names the channel that the events came out of. The letters are never forwarded to that channel.
	Drains string
	// Urgent is polled while the put waits for room. Once it returns true, the letters are stored even though they
	// exceed the quota.
	Urgent func() bool
}

// Put stores the letters, or forwards them to the dead-letter channel if there is one. It waits for room, and retries
// until ctx ends.
func (s *Store) Put(ctx context.Context, letters Letters, options PutOptions) error {
	s.warn(letters)
	if channel := s.acquireChannel(); channel != nil {
		defer channel.Writers.Add(-1)
		if channel.Name != options.Drains {
			rejected, err := s.forward(ctx, channel, letters, options.Safe)
			if err != nil || rejected == nil {
				return err
			}
			letters.batch = rejected
		}
	}
	err := stage.Retry(ctx, s.env.Health, "storing dead letters", func() error {
		if err := s.awaitRoom(ctx, letters, options.Urgent); err != nil {
			return err
		}
		return s.Keep(letters)
	})
	if err == nil && options.Safe != nil {
		options.Safe()
	}
	return err
}

// PutAndWait is like [Store.Put], but returns once the letters are safe.
func (s *Store) PutAndWait(ctx context.Context, letters Letters, options PutOptions) error {
	safe := make(chan struct{})
	options.Safe = func() { close(safe) }
	if err := s.Put(ctx, letters, options); err != nil {
		return err
	}
	return stage.Await(ctx, safe)
}

// Keep makes one attempt to store the letters here, whether or not there is room.
func (s *Store) Keep(letters Letters) error {
	if letters.Len() == 0 {
		return nil
	}
	j, err := s.openJournal()
	if err != nil {
		return err
	}
	put := transaction.Put{Batches: []*pipeline.Batch{letters.batch}}
	if letters.stopped {
		put.Bookmarks = []transaction.Bookmark{{Key: stoppedKey, Value: []byte{1}}}
	}
	room, err := j.Reserve(context.Background(), letters.batch.Size())
	if err != nil {
		return err
	}
	defer room.Rollback()
	if err := room.Commit(context.Background(), put); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota.add(letters.owner, letters.bytes())
	return nil
}

// acquireChannel returns the dead-letter channel, or nil. It adds the caller to the channel's Writers, and the caller
// must subtract itself.
func (s *Store) acquireChannel() *stage.Channel {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel != nil {
		s.channel.Writers.Add(1)
	}
	return s.channel
}

// forward puts the letters into a channel. If that rejects any, it returns them and does not call safe.
func (s *Store) forward(ctx context.Context, to *stage.Channel, letters Letters, safe func()) (*pipeline.Batch, error) {
	room, err := to.AwaitRoom(ctx, letters.batch.Size(), false)
	if err != nil {
		return nil, err
	}
	defer room.Rollback()
	failures, err := to.Store(ctx, room, transaction.Put{Batches: []*pipeline.Batch{letters.batch}, Safe: safe})
	if err != nil {
		return nil, err
	}
	s.Forwarded.Add(int64(letters.Len() - len(failures)))
	if failures == nil {
		return nil, nil
	}
	rejected := pipeline.NewBatch()
	for _, failure := range failures {
		rejected.AddCopy(failure.Event)
	}
	return rejected, nil
}

// warn logs that a stage is dead-lettering events, at most once in logEvery. It leaves out the reason, which may quote
// the event.
func (s *Store) warn(letters Letters) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.logged[letters.from.Label()]) < logEvery {
		return
	}
	s.logged[letters.from.Label()] = time.Now()
	where := "`sluice dlq list` shows why"
	if s.channel != nil {
		where = fmt.Sprintf("they go to %s", s.channel.Component)
	}
	letters.from.Env.Log.Warn("events are being dead-lettered; "+where, "events", letters.Len())
}
