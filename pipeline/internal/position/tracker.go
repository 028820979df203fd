// Package position tracks how far each of a source's origins is safe, and keeps that across restarts.
package position

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// Set is one source's trackers. It is safe for concurrent use, and so are they.
type Set struct {
	source, salt string

	mu        sync.Mutex
	signal    queue.Signal
	trackers  map[string]*Tracker
	forgotten []string // keys whose bookmarks the channels still hold
	changes   uint64   // counts what a save would store
	store     *Store   // nil if positions are not saved

	hasBookmarks bool // puts carry them
	frozen       bool
}

// NewSet returns an empty set. Event ids derive from the source's name and salt.
func NewSet(source, salt string) *Set {
	return &Set{source: source, salt: salt, trackers: map[string]*Tracker{}}
}

// Tracker advances over the prefix of an origin that is safe. It is most of a [pipeline.Origin].
type Tracker struct {
	set *Set
	id  pipeline.ID

	saved           // Position is the safe one
	next    point   // where reading goes on
	pending []*Mark // sent, in order, from the first that is not safe
	stored  bool    // the positions file knows this origin
	gone    bool

	savedPosition int64          // in the positions file
	put           point          // how far its batches are in the channels, safe or not
	safeChanges   []state.Change // that the source has yet to take
}

// point is how far an origin has been read.
type point struct {
	Position int64 `json:"position"`
	// Cursor is the source's record of the events beyond Position that were read too. It is never changed in place.
	Cursor []byte `json:"cursor,omitempty"`
}

func (p point) before(other point) bool {
	return cmp.Or(cmp.Compare(p.Position, other.Position), bytes.Compare(p.Cursor, other.Cursor)) < 0
}

// saved is what outlives the process.
type saved struct {
	Key string `json:"origin"`
	point
	State []byte `json:"state,omitempty"`
	// Revision counts changes of State, to tell which of two stored copies is newer.
	Revision uint64 `json:"revision,omitempty"`
}

// Mark is a position that a batch will make safe.
type Mark struct {
	tracker *Tracker
	point
	safe    bool
	changes []state.Change
}

// Get returns the tracker for a key, and makes it if it is new.
func (s *Set) Get(key string) *Tracker {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trackers[key] == nil {
		s.add(saved{Key: key})
		s.changed()
	}
	return s.trackers[key]
}

func (s *Set) add(from saved) *Tracker {
	t := &Tracker{set: s, id: pipeline.DeriveID(s.source, s.salt, from.Key), saved: from, next: from.point}
	s.trackers[from.Key] = t
	return t
}

func (s *Set) changed() {
	s.changes++
	s.signal.Wake()
}

// Freeze keeps the safe positions where they are.
func (s *Set) Freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen = true
}

// All returns the trackers of the source's origins, in order of key.
func (s *Set) All() (all []*Tracker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(s.trackers)) {
		if !isState(key) {
			all = append(all, s.trackers[key])
		}
	}
	return all
}

// Mark notes that the origin was sent up to position. If cursor is nil, the last one stays.
func (t *Tracker) Mark(position int64, cursor []byte) *Mark {
	t.set.mu.Lock()
	defer t.set.mu.Unlock()
	t.next.Position = max(t.next.Position, position)
	if cursor != nil {
		t.next.Cursor = cursor
	}
	m := &Mark{tracker: t, point: t.next}
	t.pending = append(t.pending, m)
	return m
}

// Before returns a mark for the events of m's batch that precede the one with this id, or nil if the id does not
// name a position in the origin, or if a cursor says that the events are out of order. The mark is only for [Set.Bookmarks].
func (m *Mark) Before(id pipeline.ID) *Mark {
	origin := m.tracker.id
	position := int64(binary.BigEndian.Uint64(id[8:]) - binary.BigEndian.Uint64(origin[8:]))
	if origin.At(position) != id || position >= m.Position || m.Cursor != nil {
		return nil
	}
	return &Mark{tracker: m.tracker, point: point{Position: position}}
}

// Settle notes that the marks' batches are safe. A save stores all of that or none.
func (s *Set) Settle(marks ...*Mark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range marks {
		m.safe = !s.frozen
		for t := m.tracker; len(t.pending) > 0 && t.pending[0].safe; t.pending = t.pending[1:] {
			t.point = t.pending[0].point
			t.safeChanges = append(t.safeChanges, t.pending[0].changes...)
			t.pending[0] = nil
			s.changed()
		}
	}
}

// Key implements [pipeline.Origin].
func (t *Tracker) Key() string { return t.saved.Key }

// ID implements [pipeline.Origin].
func (t *Tracker) ID() pipeline.ID { return t.id }

// Skip implements [pipeline.Origin].
func (t *Tracker) Skip(next int64) { t.set.Settle(t.Mark(next, nil)) }

// Next implements [pipeline.Origin].
func (t *Tracker) Next() int64 {
	t.set.mu.Lock()
	defer t.set.mu.Unlock()
	return t.next.Position
}

// Cursor implements [pipeline.Origin].
func (t *Tracker) Cursor() []byte {
	t.set.mu.Lock()
	defer t.set.mu.Unlock()
	return t.next.Cursor
}

// Safe implements [pipeline.Origin].
func (t *Tracker) Safe() int64 {
	t.set.mu.Lock()
	defer t.set.mu.Unlock()
	return t.Position
}

// Wait implements [pipeline.Origin].
func (t *Tracker) Wait(ctx context.Context) error {
	t.set.mu.Lock()
	defer t.set.mu.Unlock()
	return t.set.signal.Until(ctx, &t.set.mu, func() bool { return len(t.pending) == 0 })
}

// State implements [pipeline.Origin].
func (t *Tracker) State() []byte {
	t.set.mu.Lock()
	defer t.set.mu.Unlock()
	return slices.Clone(t.saved.State)
}

// SetState implements [pipeline.Origin].
func (t *Tracker) SetState(state []byte) {
	t.set.mu.Lock()
	defer t.set.mu.Unlock()
	if !slices.Equal(state, t.saved.State) {
		t.saved.State = slices.Clone(state)
		t.Revision++
		t.set.changed()
	}
}

// Forget implements [pipeline.Origin].
func (t *Tracker) Forget() {
	s := t.set
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.gone {
		return
	}
	t.gone = true
	delete(s.trackers, t.saved.Key)
	if s.hasBookmarks {
		s.forgotten = append(s.forgotten, t.saved.Key)
	}
	s.changed()
}
