// Package descriptors divides the process's file descriptors among the components, so that none runs out because
// of another. Files that can be closed and opened again share half of them, and connections get what those do
// not claim. Some are always left for channels, positions and the sinks' own connections.
package descriptors

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// maxReserved is how many descriptors stay outside the budget, unless that is more than a quarter of all.
const maxReserved = 256

var process = sync.OnceValue(func() *budget {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return &budget{total: math.MaxInt32}
	}
	return &budget{total: int(min(limit.Cur, math.MaxInt32))}
})

type budget struct {
	total int

	mu          sync.Mutex
	shares      []*Share
	files       int // the sum of the shares' limits
	connections int
}

// Share is one component's allowance of open files. It is safe for concurrent use.
type Share struct {
	budget *budget
	wanted int
	limit  atomic.Int64
}

// Claim returns a share for a component that would like to keep this many files open. The caller releases it.
func Claim(wanted int) *Share { return process().claim(wanted) }

// Limit returns how many files the component may keep open now, which is at least one.
// It changes as other components come and go, so ask before each open.
func (s *Share) Limit() int { return int(s.limit.Load()) }

// Release gives the share to the other components.
func (s *Share) Release() {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.shares = slices.DeleteFunc(b.shares, func(other *Share) bool { return other == s })
	b.divide()
}

// AddConnection counts an accepted connection, or reports that there is no descriptor to spare for it.
func AddConnection() bool { return process().addConnection() }

// RemoveConnection undoes a successful [AddConnection].
func RemoveConnection() { process().removeConnection() }

func (b *budget) claim(wanted int) *Share {
	b.mu.Lock()
	defer b.mu.Unlock()
	share := &Share{budget: b, wanted: wanted}
	b.shares = append(b.shares, share)
	b.divide()
	return share
}

// divide gives each share an equal part. What one share does not want goes to the others.
func (b *budget) divide() {
	slices.SortFunc(b.shares, func(x, y *Share) int { return cmp.Compare(x.wanted, y.wanted) })
	b.files = 0
	for i, share := range b.shares {
		equalPart := (b.total/2 - b.files) / (len(b.shares) - i)
		limit := max(min(share.wanted, equalPart), 1)
		share.limit.Store(int64(limit))
		b.files += limit
	}
}

func (b *budget) addConnection() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	reserved := min(maxReserved, b.total/4)
	if b.files+b.connections+reserved >= b.total {
		return false
	}
	b.connections++
	return true
}

func (b *budget) removeConnection() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.connections--
}
