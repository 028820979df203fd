package bisect

import (
	"net/http"
	"sync"
	"time"
)

// spellGap is how long a server must go without a doubtful answer for a spell of them to be over.
const spellGap = 5 * time.Minute

// Spell follows the answers that are usually a server's own fault, but that one event can also cause each time: a
// firewall's 403, or the 500 of a crash. It is safe for concurrent use, and the zero value is ready.
type Spell struct {
	mu          sync.Mutex
	first, last time.Time
}

// Outlasts notes an answer, and reports whether it is of that kind and such answers have been coming for wait.
// It is then time to search for an event at fault.
func (s *Spell) Outlasts(status int, wait time.Duration) bool {
	if status != http.StatusForbidden && status != http.StatusInternalServerError {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if now.Sub(s.last) > spellGap {
		s.first = now
	}
	s.last = now
	return now.Sub(s.first) >= wait
}
