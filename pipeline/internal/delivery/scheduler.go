package delivery

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
)

// firstPenalty is how long a group passes over a sink after its first failure. Each further one doubles it.
const firstPenalty = time.Second

// scheduler decides which sink gets the next write.
type scheduler struct {
	config  *config.Group
	members []*Member
	active  atomic.Pointer[Member]

	mu      sync.Mutex
	signal  queue.Signal
	waiting int // deliveries that need a sink
	turn    int

	allFailing    bool
	failingGroups *atomic.Int32 // the channel's, in which this group counts while allFailing
}

// availability is what the scheduler knows of a member.
type availability struct {
	busy    int // slots that are taken
	failing bool
	retryAt time.Time // a failing sink gets no write before this
	penalty pipeline.Backoff
}

func newScheduler(group *config.Group, members []*Member, failingGroups *atomic.Int32) *scheduler {
	for _, m := range members {
		m.penalty.Max = group.MaxPenalty
		if len(members) > 1 {
			m.penalty.Min = firstPenalty
		}
	}
	return &scheduler{config: group, members: members, failingGroups: failingGroups}
}

// pick returns the index of the member to use now, or -1 to wait. A failing one gets one trial at a time.
func (s *scheduler) pick() int {
	start := s.turn
	if s.config.Processor == "failover" {
		start = 0
	} else if s.config.Policy == "random" {
		start = rand.N(len(s.members))
	}
	for offset := range s.members {
		i := (start + offset) % len(s.members)
		m := s.members[i]
		switch {
		case m.failing && (m.busy > 0 || time.Now().Before(m.retryAt)):
		case m.busy < m.config.Parallel:
			return i
		case s.config.Processor == "failover":
			return -1 // the preferred sink is merely busy
		}
	}
	return -1
}

// awaitIdle waits until a new delivery would get a sink at once.
func (s *scheduler) awaitIdle(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.signal.Until(ctx, &s.mu, func() bool { return s.waiting == 0 && s.pick() >= 0 }); err != nil {
		return err
	}
	return ctx.Err()
}

// enqueue announces a delivery that will call acquire. No new take starts before it has.
func (s *scheduler) enqueue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting++
}

// dequeue withdraws a delivery that will not call acquire after all.
func (s *scheduler) dequeue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting--
	s.signal.Wake()
}

// acquire waits for a sink's slot, which the caller must release. The caller has called enqueue.
func (s *scheduler) acquire(ctx context.Context) (*slot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var i int
	err := s.signal.Until(ctx, &s.mu, func() bool {
		i = s.pick()
		return i >= 0
	})
	s.waiting--
	s.signal.Wake()
	if err != nil {
		return nil, err
	}
	s.turn = i + 1
	s.members[i].busy++
	return &slot{member: s.members[i], scheduler: s}, nil
}

// acquireIdle returns a slot of a sink that is doing nothing, or nil.
func (s *scheduler) acquireIdle(m *Member) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.busy > 0 {
		return nil
	}
	m.busy++
	return &slot{member: m, scheduler: s}
}

// acquireWhenIdle waits until a sink is doing nothing, however long that takes, and returns a slot of it.
func (s *scheduler) acquireWhenIdle(m *Member) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.signal.Until(context.Background(), &s.mu, func() bool { return m.busy == 0 }) // fails only if the context ends
	m.busy++
	return &slot{member: m, scheduler: s}
}

func (s *scheduler) release(m *Member) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m.busy--
	s.signal.Wake()
}

// succeed notes that a sink has delivered events.
func (s *scheduler) succeed(m *Member) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m.failing = false
	s.setAllFailing(false)
	m.penalty.Reset()
	last := s.active.Swap(m)
	failedOver := last != m && (last != nil || m != s.members[0])
	if failedOver && s.config.Processor == "failover" {
		m.Env.Log.Info("this is now the active sink of its group", "group", s.config.Name)
	}
}

// fail makes the group pass over a sink for a while.
func (s *scheduler) fail(m *Member, madeProgress bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(m.retryAt) {
		return // writes in flight together fail together, and count once
	}
	if madeProgress {
		m.penalty.Reset()
	}
	penalty := m.penalty.Next()
	m.failing = true
	m.retryAt = time.Now().Add(penalty)
	someWork := slices.ContainsFunc(s.members, func(m *Member) bool { return !m.failing })
	s.setAllFailing(!madeProgress && !someWork)
	time.AfterFunc(penalty, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.signal.Wake()
	})
}

// setAllFailing tells the channel whether the group can take nothing. The caller holds mu.
func (s *scheduler) setAllFailing(failing bool) {
	switch {
	case failing && !s.allFailing:
		s.failingGroups.Add(1)
	case !failing && s.allFailing:
		s.failingGroups.Add(-1)
	}
	s.allFailing = failing
}

// close notes that the group has stopped.
func (s *scheduler) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setAllFailing(false)
}
