package journal

import (
	"slices"
	"sort"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// state is what a journal holds besides events, or a change to that.
type state struct {
	settled   queue.Set
	bookmarks map[string]transaction.Bookmark
	// isDelta says that this is a change to a state. It keeps deleted bookmarks, so that their deletion can be written.
	isDelta bool
}

func (s *state) apply(settled []queue.Range, bookmarks []transaction.Bookmark) {
	for _, r := range settled {
		s.settled.Add(r)
	}
	for _, b := range bookmarks {
		if b.Value == nil && !s.isDelta {
			delete(s.bookmarks, b.Key)
			continue
		}
		if s.bookmarks == nil {
			s.bookmarks = map[string]transaction.Bookmark{}
		}
		b.Value = slices.Clone(b.Value)
		s.bookmarks[b.Key] = b
	}
}

func (s *state) empty() bool { return len(s.settled)+len(s.bookmarks) == 0 }

// firstWaiting returns the first event at or after n that is not settled.
func (s *state) firstWaiting(n uint64) uint64 {
	i := sort.Search(len(s.settled), func(i int) bool { return s.settled[i].To > n })
	if i < len(s.settled) && s.settled[i].From <= n {
		return s.settled[i].To
	}
	return n
}

func (s *state) list(prefix string) (bookmarks []transaction.Bookmark) {
	for key, b := range s.bookmarks {
		if strings.HasPrefix(key, prefix) {
			bookmarks = append(bookmarks, b)
		}
	}
	slices.SortFunc(bookmarks, func(a, b transaction.Bookmark) int { return strings.Compare(a.Key, b.Key) })
	return bookmarks
}
