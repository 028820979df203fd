package position

import (
	"strings"

	"github.com/sluice-stream/sluice/pipeline/state"
)

// statePrefix starts the key of a tracker that stands for a filter's state. Its position is the number of a change.
// It is saved like any other, and so in the same step as the source's positions.
const statePrefix = "sluice.state/"

func isState(key string) bool { return strings.HasPrefix(key, statePrefix) }

// OfState returns the tracker of a filter's state, and makes it if it is new.
func (s *Set) OfState(filter string) *Tracker { return s.Get(statePrefix + filter) }

// CommittedState returns the number of the last change to a filter's state that is safe, and of the last that the positions
// file holds. It reports false if the state has no tracker.
func (s *Set) CommittedState(filter string) (safe, saved uint64, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.trackers[statePrefix+filter]
	if t == nil {
		return 0, 0, false
	}
	return uint64(t.Position), uint64(t.savedPosition), true
}

// Saved returns the position that the positions file holds.
func (t *Tracker) Saved() int64 {
	t.set.mu.Lock()
	defer t.set.mu.Unlock()
	return t.savedPosition
}

// Carry gives a mark the changes to state that its batch has made, for a source that stores them itself.
func (m *Mark) Carry(changes []state.Change) {
	m.tracker.set.mu.Lock()
	defer m.tracker.set.mu.Unlock()
	m.changes = append(m.changes, changes...)
}

// TakeSafe implements [state.Partition].
func (t *Tracker) TakeSafe() (position int64, changes []state.Change) {
	t.set.mu.Lock()
	defer t.set.mu.Unlock()
	changes = t.safeChanges
	t.safeChanges = nil
	return t.Position, changes
}

// NotePut notes that the marks' batches are in the channels.
func (s *Set) NotePut(marks []*Mark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range marks {
		m.tracker.put = m.point
	}
}

// PutSoFar returns a mark for each origin and state, at its last batch in the channels. They are only for [Set.Bookmarks].
func (s *Set) PutSoFar() (marks []*Mark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.trackers {
		m := &Mark{tracker: t, point: t.point}
		if m.before(t.put) {
			m.point = t.put
		}
		marks = append(marks, m)
	}
	return marks
}
