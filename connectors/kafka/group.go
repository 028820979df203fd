package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

// findingGrace is how long a new member may look for its coordinator before that is a fault. A cluster sets one up for
// its first group only when asked.
const findingGrace = 3 * time.Second

// identity is what a coordinator knows a member by.
type identity struct {
	memberID   string
	generation int32
}

// member keeps a consumer in its group, by Kafka's cooperative protocol. One goroutine uses it.
type member struct {
	*consumer
	identity
	assignor sarama.BalanceStrategy
	// rebalanceTimeout is how long the member asks a coordinator to wait for all members to join.
	rebalanceTimeout time.Duration

	// owned holds the partitions that are being read, and revoked those that must be released before the next join.
	owned   map[partition]owner
	revoked []owner
	// mustJoin is set until a join has settled the member's partitions.
	mustJoin bool
	// heard is when the latest request was sent that renewed the session. It is zero while there is no session.
	heard time.Time
}

// owner is the goroutine that reads a partition.
type owner struct {
	stop context.CancelCauseFunc
	done chan struct{}
}

func (c *consumer) newMember() *member {
	return &member{
		consumer:         c,
		identity:         identity{generation: unknown},
		assignor:         sarama.NewBalanceStrategyCooperativeSticky(),
		rebalanceTimeout: max(c.SessionTimeout, time.Minute),
		owned:            map[partition]owner{},
		mustJoin:         true,
	}
}

// belong keeps the consumer in its group until ctx ends, and then leaves.
func (c *consumer) belong(ctx, leaving context.Context) {
	m := c.newMember()
	interval := min(c.SessionTimeout/10, time.Second)
	backoff := pipeline.Backoff{Max: interval}
	started := time.Now()
	for ctx.Err() == nil {
		err := m.step(ctx)
		pause := interval
		if err != nil {
			pause = backoff.Next()
		} else {
			backoff.Reset()
		}
		if !coordinatorPending(err) || time.Since(started) > findingGrace {
			m.report(err)
		}
		m.pause(ctx, pause, err == nil)
	}
	m.disown(context.Canceled)
	for _, o := range m.revoked {
		<-o.done
	}
	m.leave(leaving)
}

func coordinatorPending(err error) bool {
	return errors.Is(err, sarama.ErrConsumerCoordinatorNotAvailable) || errors.Is(err, sarama.ErrOffsetsLoadInProgress) ||
		errors.Is(err, sarama.ErrNotCoordinatorForConsumer)
}

// report leaves a fault standing until the member is in the group again, or has no need to be.
func (m *member) report(err error) {
	if err != nil {
		m.troubles.report("group", fmt.Errorf("group %s: %w", m.Group, err))
	} else if m.joinedAs.Load() != nil || len(m.subscribed()) == 0 {
		m.troubles.report("group", nil)
	}
}

// pause waits before the next step, which comes early if a join is due.
func (m *member) pause(ctx context.Context, pause time.Duration, well bool) {
	var released <-chan struct{}
	if len(m.revoked) > 0 {
		released = m.revoked[0].done
	} else if well && m.canJoin() {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	case <-m.topicsChanged:
		m.mustJoin = true
	case <-released:
		m.revoked = m.revoked[1:]
	}
}

// canJoin reports whether a join is due. A consumer with no topics stays out of the group until it has some.
func (m *member) canJoin() bool {
	return m.mustJoin && len(m.revoked) == 0 && (m.memberID != "" || len(m.subscribed()) > 0)
}

// step joins the group, or else says that the member is alive.
func (m *member) step(ctx context.Context) (err error) {
	if !m.heard.IsZero() && time.Since(m.heard) >= m.SessionTimeout {
		m.evicted("the coordinator has not answered within session_timeout")
	}
	if m.canJoin() {
		err = m.join(ctx)
	} else if !m.heard.IsZero() {
		err = m.heartbeat(ctx)
	}
	switch {
	case errors.Is(err, sarama.ErrRebalanceInProgress), errors.Is(err, sarama.ErrMemberIdRequired):
		m.mustJoin = true
	case errors.Is(err, sarama.ErrUnknownMemberId):
		m.memberID = ""
		m.evicted("the coordinator does not know this member")
	case errors.Is(err, sarama.ErrIllegalGeneration):
		m.evicted("the group has gone on without this member")
	case errors.Is(err, sarama.ErrFencedInstancedId):
		m.evicted("another agent has the same instance_id")
		return err
	case errors.Is(err, sarama.ErrInconsistentGroupProtocol):
		return fmt.Errorf("its other members do not offer the assignor %s; set that on them, or choose another group: %w", m.assignor.Name(), err)
	default:
		return err
	}
	return nil
}

// evicted stops reading, as other members may have the partitions now.
func (m *member) evicted(why string) {
	if len(m.owned) > 0 && m.reading.Err() == nil {
		m.env.Log.Warn("reading stops until the agent is in its group again", "group", m.Group, "cause", why)
		m.report(errors.New(why))
	}
	m.disown(errEvicted)
	m.heard = time.Time{}
	m.generation = unknown
	m.mustJoin = true
	m.joinedAs.Store(nil)
}

func (m *member) disown(cause error) {
	for p := range m.owned {
		m.revoke(p, cause)
	}
}

func (m *member) revoke(p partition, cause error) {
	m.owned[p].stop(cause)
	m.revoked = append(m.revoked, m.owned[p])
	delete(m.owned, p)
}

// accept starts and stops readers to fit an assignment. The partitions that it gives up are handed on by another join.
func (m *member) accept(assigned map[partition]bool) {
	for p := range m.owned {
		if !assigned[p] {
			m.revoke(p, context.Canceled)
		}
	}
	m.mustJoin = len(m.revoked) > 0
	for p := range assigned {
		if _, reading := m.owned[p]; reading {
			continue
		}
		owning, stop := context.WithCancelCause(context.Background())
		o := owner{stop, make(chan struct{})}
		m.owned[p] = o
		go func() {
			defer close(o.done)
			m.own(owning, p)
		}()
	}
}

// withinSession returns a context that ends when the session does, if there is one.
func (m *member) withinSession(ctx context.Context) (context.Context, context.CancelFunc) {
	if m.heard.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, m.heard.Add(m.SessionTimeout), errSilent)
}

func (m *member) heartbeat(ctx context.Context) error {
	ctx, cancel := m.withinSession(ctx)
	defer cancel()
	return m.control.withCoordinator(ctx, m.Group, func(addr string) error {
		sent := time.Now()
		var response *sarama.HeartbeatResponse
		err := m.control.call(ctx, addr, func(b *sarama.Broker) (err error) {
			response, err = b.Heartbeat(&sarama.HeartbeatRequest{
				Version: 3, GroupId: m.Group, MemberId: m.memberID, GenerationId: m.generation, GroupInstanceId: m.instanceID(),
			})
			return err
		})
		if err != nil {
			return err
		}
		if response.Err == sarama.ErrNoError || response.Err == sarama.ErrRebalanceInProgress {
			m.heard = sent
		}
		return failure(response.Err)
	})
}

// leave hands the partitions on at once. If it fails, the group notices after the session timeout. A member with an
// instance id keeps its place for its restart.
func (m *member) leave(ctx context.Context) {
	if m.memberID == "" || m.InstanceID != "" {
		return
	}
	_ = m.control.withCoordinator(ctx, m.Group, func(addr string) error {
		return m.control.call(ctx, addr, func(b *sarama.Broker) error {
			_, err := b.LeaveGroup(&sarama.LeaveGroupRequest{Version: 3, GroupId: m.Group, Members: []sarama.MemberIdentity{{MemberId: m.memberID}}})
			return err
		})
	})
}
