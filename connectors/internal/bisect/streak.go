package bisect

import (
	"net/http"
	"sync"
	"time"
)

// streakGap is how long a server must go without an ambiguous answer for a streak of them to be over.
const streakGap = 5 * time.Minute

// Streak measures for how long a server has been giving ambiguous answers. These are usually the server's own fault,
// but one event can also cause them every time, as with a firewall's 403 or the 500 of a crash. It is safe for
// concurrent use, and the zero value is ready.
type Streak struct {
	mu          sync.Mutex
	first, last time.Time
}

// Outlasts records an answer, and reports whether it is ambiguous and the streak has lasted for wait. The caller should
// then search for an event at fault.
func (s *Streak) Outlasts(status int, wait time.Duration) bool {
	if status != http.StatusForbidden && status != http.StatusInternalServerError {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if now.Sub(s.last) > streakGap {
		s.first = now
	}
	s.last = now
	return now.Sub(s.first) >= wait
}
