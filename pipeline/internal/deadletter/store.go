// Package deadletter keeps the events that can never pass a stage, each with the reason.
// A dead letter is the event as it entered the stage, plus a few headers; the store is a journal of them.
package deadletter

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// stoppedKey is a bookmark that is set while the store may hold letters with the [StopReason].
const stoppedKey = "stopped"

// Store takes an agent's dead letters. It is safe for concurrent use.
type Store struct {
	// Forwarded counts the letters that went to a channel.
	Forwarded atomic.Int64

	env     pipeline.Env
	options journal.Options

	// measuring keeps removals out of a measurement of the store. It is taken before mu.
	measuring sync.Mutex

	mu      sync.Mutex
	journal *journal.Journal // made at the first letter
	channel *stage.Channel   // if set, takes them instead
	logged  map[string]time.Time
	claimed map[uint64]bool // the letters that a replay or a purge is working on
	quota   quota
}

// Open opens the store in a data directory, if it has one.
func Open(dataDir string, maxBytes int64, readOnly bool, env pipeline.Env) (*Store, error) {
	s := &Store{env: env, logged: map[string]time.Time{}, claimed: map[uint64]bool{}, options: journal.Options{
		Dir:          filepath.Join(dataDir, "dead_letters"),
		Capacity:     pipeline.Size{Events: math.MaxInt / 2, Bytes: math.MaxInt64 / 2}, // the quota bounds it
		SegmentBytes: journal.SegmentBytesFor(maxBytes),
		Log:          env.Log,
		ReadOnly:     readOnly,
	}}
	s.quota = quota{maxBytes: maxBytes, waiting: map[*request]bool{}}
	if _, err := os.Stat(s.options.Dir); errors.Is(err, os.ErrNotExist) {
		return s, nil
	}
	_, err := s.openJournal()
	return s, err
}

// Configure sets the size of the store, the sources and sinks that share it, by label, and the channel, if any,
// that takes the letters instead.
func (s *Store) Configure(maxBytes int64, owners []string, channel *stage.Channel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.channel = channel
	s.quota.maxBytes = maxBytes
	s.quota.owners = owners
	s.quota.changed.Wake()
	clear(s.logged)
}

func (s *Store) openJournal() (j *journal.Journal, err error) {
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

// Backlog measures the stored letters, and counts those that were lost since the store was opened.
func (s *Store) Backlog() transaction.Backlog {
	if j := s.existing(); j != nil {
		return j.Backlog()
	}
	return transaction.Backlog{}
}

// Verify repairs, or counts as lost, what another program has removed.
func (s *Store) Verify() error {
	j := s.existing()
	if j == nil {
		return nil
	}
	lost := j.Backlog().Lost
	err := j.Verify()
	if j.Backlog().Lost > lost {
		s.forgetUsage()
	}
	return err
}

// Scan calls visit with each letter that is stored now, oldest first, until visit returns an error. It returns the
// letters that damage has made unreadable.
func (s *Store) Scan(visit func(Letter) error) (unreadable queue.Set, err error) {
	j := s.existing()
	if j == nil {
		return nil, nil
	}
	return j.Scan(func(e journal.Entry) error { return visit(letterOf(e)) })
}

// Claim reserves a letter for the caller, who must remove or release it. It fails if the letter is gone, or if another
// caller has claimed it. busy reports the second case.
func (s *Store) Claim(letter Ref) (claimed, busy bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.journal.Waiting(letter.Number) {
		return false, false
	}
	if s.claimed[letter.Number] {
		return false, true
	}
	s.claimed[letter.Number] = true
	return true, false
}

// Release leaves claimed letters in the store.
func (s *Store) Release(letters []Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, letter := range letters {
		delete(s.claimed, letter.Number)
	}
}

// Remove deletes claimed letters, durably.
func (s *Store) Remove(letters []Ref) error {
	if len(letters) == 0 {
		return nil
	}
	defer s.Release(letters)
	var numbers queue.Set
	for _, letter := range letters {
		numbers.Add(queue.Range{From: letter.Number, To: letter.Number + 1})
	}
	s.measuring.Lock()
	defer s.measuring.Unlock()
	err := s.existing().Remove(numbers)

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, letter := range letters {
		s.quota.add(letter.owner, -letter.bytes)
	}
	return err
}

// RemoveUnreadable deletes what [Store.Scan] could not read.
func (s *Store) RemoveUnreadable(numbers queue.Set) error {
	if len(numbers) == 0 {
		return nil
	}
	defer s.forgetUsage()
	return s.existing().Remove(numbers)
}

// HasStopped reports whether the store may hold letters with the [StopReason].
func (s *Store) HasStopped() bool {
	j := s.existing()
	return j != nil && len(j.Bookmarks(stoppedKey)) > 0
}

// ClearStopped records that the store holds no letters with the [StopReason].
func (s *Store) ClearStopped() error {
	return s.existing().Record(transaction.Bookmark{Key: stoppedKey})
}
