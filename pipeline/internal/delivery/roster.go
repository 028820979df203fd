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

// roster decides which sink gets the next write.
type roster struct {
	config  *config.Group
	members []*Member
	active  atomic.Pointer[Member]

	mu      sync.Mutex
	signal  queue.Signal
	waiting int // batches that need a sink
	turn    int

	allFailing    bool
	failingGroups *atomic.Int32 // the channel's, in which this group counts while allFailing
}

// standing is the roster's record of a member.
type standing struct {
	busy    int
	failing bool
	benched time.Time // until when
	penalty pipeline.Backoff
}

func newRoster(group *config.Group, members []*Member, failingGroups *atomic.Int32) *roster {
	for _, m := range members {
		if m.penalty.Max = group.MaxPenalty; len(members) > 1 {
			m.penalty.Min = firstPenalty
		}
	}
	return &roster{config: group, members: members, failingGroups: failingGroups}
}

// pick returns the index of the member to use now, or -1 to wait. A failing one gets one trial at a time.
func (r *roster) pick() int {
	start := r.turn
	if r.config.Processor == "failover" {
		start = 0
	} else if r.config.Policy == "random" {
		start = rand.N(len(r.members))
	}
	for offset := range r.members {
		i := (start + offset) % len(r.members)
		switch m := r.members[i]; {
		case m.failing && (m.busy > 0 || time.Now().Before(m.benched)):
		case m.busy < m.config.Parallel:
			return i
		case r.config.Processor == "failover":
			return -1 // the preferred sink is merely busy
		}
	}
	return -1
}

// awaitIdle waits until a new batch would get a sink at once.
func (r *roster) awaitIdle(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.signal.Until(ctx, &r.mu, func() bool { return r.waiting == 0 && r.pick() >= 0 }); err != nil {
		return err
	}
	return ctx.Err()
}

// join announces a batch that will call acquire.
func (r *roster) join() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting++
}

// leave withdraws a batch that has joined.
func (r *roster) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting--
	r.signal.Wake()
}

// setAllFailing tells the channel whether the group can take nothing. The caller holds mu.
func (r *roster) setAllFailing(failing bool) {
	switch {
	case failing && !r.allFailing:
		r.failingGroups.Add(1)
	case !failing && r.allFailing:
		r.failingGroups.Add(-1)
	}
	r.allFailing = failing
}

// close notes that the group has stopped.
func (r *roster) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.setAllFailing(false)
}

// acquire waits for a sink, which the caller must release.
func (r *roster) acquire(ctx context.Context) (*Member, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var i int
	err := r.signal.Until(ctx, &r.mu, func() bool { i = r.pick(); return i >= 0 })
	r.waiting--
	if r.signal.Wake(); err != nil {
		return nil, err
	}
	r.turn = i + 1
	r.members[i].busy++
	return r.members[i], nil
}

// borrow takes a sink that is doing nothing, for upkeep.
func (r *roster) borrow(m *Member) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m.busy > 0 {
		return false
	}
	m.busy++
	return true
}

func (r *roster) release(m *Member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m.busy--
	r.signal.Wake()
}

// succeed notes that a sink took a whole batch.
func (r *roster) succeed(m *Member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m.failing = false
	r.setAllFailing(false)
	m.penalty.Reset()
	if last := r.active.Swap(m); last != m && r.config.Processor == "failover" && (last != nil || slices.Index(r.members, m) > 0) {
		m.Env.Log.Info("this is now the active sink of its group", "group", r.config.Name)
	}
}

// fail benches a sink, and announces that the batch will call acquire again.
func (r *roster) fail(m *Member, madeProgress bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting++
	if time.Now().Before(m.benched) {
		return // writes in flight together fail together, and count once
	}
	if madeProgress {
		m.penalty.Reset()
	}
	penalty := m.penalty.Next()
	m.failing, m.benched = true, time.Now().Add(penalty)
	r.setAllFailing(!madeProgress && !slices.ContainsFunc(r.members, func(m *Member) bool { return !m.failing }))
	time.AfterFunc(penalty, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.signal.Wake()
	})
}
