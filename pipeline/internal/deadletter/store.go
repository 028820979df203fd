// Package deadletter keeps the events that can never pass a stage, each with the reason.
// A dead letter is the event as it entered the stage, plus four headers; the store is a journal of them.
package deadletter

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

const (
	maxReasonBytes = 8 << 10
	logEvery       = 30 * time.Second
)

var errFull = errors.New("the store is full, which holds events back; " +
	"use `sluice dlq replay` or `sluice dlq purge`, or raise max_bytes in [dead_letters]")

// Store takes an agent's dead letters. It is safe for concurrent use.
type Store struct {
	// Forwarded counts the letters that went to a channel.
	Forwarded atomic.Int64

	env     pipeline.Env
	options journal.Options

	mu      sync.Mutex
	journal *journal.Journal // made at the first letter
	channel *stage.Channel   // if set, takes them instead
	logged  map[string]time.Time
}

// Open opens the store in a data directory, if it has one.
func Open(dataDir string, maxBytes int64, readOnly bool, env pipeline.Env) (*Store, error) {
	s := &Store{env: env, logged: map[string]time.Time{}, options: journal.Options{
		Dir:      filepath.Join(dataDir, "dead_letters"),
		Capacity: pipeline.Size{Events: math.MaxInt / 2, Bytes: maxBytes},
		Log:      env.Log,
		ReadOnly: readOnly,
	}}
	if _, err := os.Stat(s.options.Dir); errors.Is(err, os.ErrNotExist) {
		return s, nil
	}
	_, err := s.make()
	return s, err
}

// Configure sets the size of the store, and the channel, if any, that takes the letters instead.
func (s *Store) Configure(maxBytes int64, channel *stage.Channel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel, s.options.Capacity.Bytes = channel, maxBytes; s.journal != nil {
		s.journal.Resize(s.options.Capacity)
	}
}

// holdChannel returns the channel for letters, or nil. The caller is one of its Writers.
func (s *Store) holdChannel() *stage.Channel {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel != nil {
		s.channel.Writers.Add(1)
	}
	return s.channel
}

func (s *Store) make() (j *journal.Journal, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal == nil {
		s.journal, err = journal.Open(s.options)
	}
	return s.journal, err
}

func (s *Store) existing() *journal.Journal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.journal
}

// Close closes the store.
func (s *Store) Close() error {
	if j := s.existing(); j != nil {
		return j.Close()
	}
	return nil
}

// Backlog measures the stored letters.
func (s *Store) Backlog() pipeline.Size {
	if j := s.existing(); j != nil {
		return j.Backlog().Size
	}
	return pipeline.Size{}
}

// Letters collects dead letters on their way to the store. The zero value is empty.
type Letters struct {
	batch *pipeline.Batch
	from  *stage.Stage // the last stage that added one
}

// Add copies an event that came from a source and failed at a stage.
func (l *Letters) Add(failure pipeline.Failure, source string, at *stage.Stage) {
	if l.from = at; l.batch == nil {
		l.batch = pipeline.NewBatch()
	}
	e := l.batch.AddCopy(failure.Event)
	e.SetHeader(pipeline.DeadSource, []byte(source))
	e.SetHeader(pipeline.DeadStage, []byte(at.Label()))
	e.SetHeader(pipeline.DeadReason, []byte(failure.Reason[:min(len(failure.Reason), maxReasonBytes)]))
	e.SetHeader(pipeline.DeadTime, time.Now().UTC().AppendFormat(nil, "2006-01-02T15:04:05.000Z"))
}

// Len returns the number of letters.
func (l *Letters) Len() int {
	if l.batch == nil {
		return 0
	}
	return l.batch.Len()
}

// Put stores the letters, waiting for room and trying until ctx ends, and calls safe once they are.
// drains is the channel that the events were taken from, if any: a letter never goes back into that.
func (s *Store) Put(ctx context.Context, letters Letters, drains *stage.Channel, safe func()) error {
	put := pipeline.Put{Batches: []*pipeline.Batch{letters.batch}, Safe: safe}
	size := letters.batch.Size()
	s.announce(letters)
	channel := s.holdChannel()
	if channel != nil {
		defer channel.Writers.Add(-1)
	}
	if channel != nil && channel != drains {
		room, err := channel.Room(ctx, size)
		if err != nil {
			return err
		}
		defer room.Rollback()
		rejected, err := channel.Store(ctx, room, put)
		if err != nil {
			return err
		}
		if s.Forwarded.Add(int64(size.Events - len(rejected))); rejected == nil {
			return nil
		}
		put.Batches[0] = pipeline.NewBatch() // what the channel cannot take stays here
		for _, failure := range rejected {
			put.Batches[0].AddCopy(failure.Event)
		}
	}
	return stage.Persist(ctx, s.env.Health, "storing dead letters", func() error { return s.write(ctx, size, put) })
}

func (s *Store) write(ctx context.Context, size pipeline.Size, put pipeline.Put) error {
	j, err := s.make()
	if err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	room, err := j.Reserve(brief, size)
	if err != nil && ctx.Value(replaying{}) != nil {
		room, err = j.Reserve(ctx, pipeline.Size{}) // they take the place of letters that are about to be removed
	}
	if err != nil {
		return errFull
	}
	defer room.Rollback()
	return room.Commit(ctx, put)
}

type replaying struct{}

// Replaying marks a Put of events that are being replayed, which a full store must not hold back.
func Replaying(ctx context.Context) context.Context { return context.WithValue(ctx, replaying{}, true) }

// announce logs now and then. It leaves out the reason, which may quote the event.
func (s *Store) announce(letters Letters) {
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

// PutAndWait is like [Store.Put], but returns once the letters are safe.
func (s *Store) PutAndWait(ctx context.Context, letters Letters, drains *stage.Channel) error {
	safe := make(chan struct{})
	if err := s.Put(ctx, letters, drains, func() { close(safe) }); err != nil {
		return err
	}
	select {
	case <-safe:
	case <-ctx.Done():
	}
	select {
	case <-safe:
		return nil
	default:
		return ctx.Err()
	}
}
