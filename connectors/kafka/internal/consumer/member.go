package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

// coordinatorGrace is how long a new member may look for its coordinator before that is a fault. A cluster sets one up
// for its first group only when asked.
const coordinatorGrace = 3 * time.Second

// errEvicted ends the assignment of a partition that the group may have given to another member already.
var errEvicted = errors.New("the membership has ended")

// memberIdentity is what a coordinator knows a member by.
type memberIdentity struct {
	memberID   string
	generation int32
}

// member keeps a consumer in its group, by Kafka's cooperative protocol. One goroutine uses it.
type member struct {
	*consumer
	memberIdentity
	assignor sarama.BalanceStrategy
	// rebalanceTimeout is how long the member asks a coordinator to wait for all members to join.
	rebalanceTimeout time.Duration

	// owned holds the partitions that are being read, and revoked those that must be released before the next join.
	owned   map[client.Partition]assignment
	revoked []assignment
	// mustJoin is set until a join has left the member's partitions as they are.
	mustJoin bool
	// renewed is when the latest request was sent that renewed the session. It is zero while there is no session.
	renewed time.Time
}

// assignment controls the goroutine that reads a partition.
type assignment struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
}

func newMember(c *consumer) *member {
	return &member{
		consumer:         c,
		memberIdentity:   memberIdentity{generation: unknown},
		assignor:         sarama.NewBalanceStrategyCooperativeSticky(),
		rebalanceTimeout: max(c.SessionTimeout, time.Minute),
		owned:            map[client.Partition]assignment{},
		mustJoin:         true,
	}
}

// run keeps the consumer in its group until ctx ends. It then leaves, for which it has until leaveCtx ends.
func (m *member) run(ctx, leaveCtx context.Context) {
	interval := min(m.SessionTimeout/10, time.Second)
	backoff := pipeline.Backoff{Max: interval}
	started := time.Now()
	for ctx.Err() == nil {
		err := m.joinOrHeartbeat(ctx)
		if !coordinatorPending(err) || time.Since(started) > coordinatorGrace {
			m.report(err)
		}
		if err != nil {
			m.pause(ctx, backoff.Next())
			continue
		}
		backoff.Reset()
		if !m.joinIsDue() {
			m.pause(ctx, interval)
		}
	}
	m.revokeAll(context.Canceled)
	for _, a := range m.revoked {
		<-a.done
	}
	m.leave(leaveCtx)
}

func coordinatorPending(err error) bool {
	return errors.Is(err, sarama.ErrConsumerCoordinatorNotAvailable) || errors.Is(err, sarama.ErrOffsetsLoadInProgress) ||
		errors.Is(err, sarama.ErrNotCoordinatorForConsumer)
}

// report keeps a fault in the health until the member is in the group again, or has no need to be.
func (m *member) report(err error) {
	if err != nil {
		m.Health.Report("group", fmt.Errorf("group %s: %w", m.Group, err))
	} else if m.joinedAs.Load() != nil || len(m.topicNames()) == 0 {
		m.Health.Report("group", nil)
	}
}

// pause waits before the next request. It returns early when a join may have become due.
func (m *member) pause(ctx context.Context, duration time.Duration) {
	var released <-chan struct{}
	if len(m.revoked) > 0 {
		released = m.revoked[0].done
	}
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	case <-m.topicsChanged:
		m.mustJoin = true
	case <-released:
		m.revoked = m.revoked[1:]
	}
}

// joinIsDue reports whether the member must join, and can. One with no topics stays out of the group until it has some.
func (m *member) joinIsDue() bool {
	return m.mustJoin && len(m.revoked) == 0 && (m.memberID != "" || len(m.topicNames()) > 0)
}

// joinOrHeartbeat makes the member's next request. It returns only the errors that are no normal part of the protocol.
func (m *member) joinOrHeartbeat(ctx context.Context) (err error) {
	if !m.renewed.IsZero() && time.Since(m.renewed) >= m.SessionTimeout {
		m.loseMembership("the coordinator has not answered within session_timeout")
	}
	if m.joinIsDue() {
		err = m.join(ctx)
	} else if !m.renewed.IsZero() {
		err = m.heartbeat(ctx)
	}
	switch {
	case errors.Is(err, sarama.ErrRebalanceInProgress), errors.Is(err, sarama.ErrMemberIdRequired):
		m.mustJoin = true
	case errors.Is(err, sarama.ErrUnknownMemberId):
		m.memberID = ""
		m.loseMembership("the coordinator does not know this member")
	case errors.Is(err, sarama.ErrIllegalGeneration):
		m.loseMembership("the group has gone on without this member")
	case errors.Is(err, sarama.ErrFencedInstancedId):
		m.loseMembership("another agent has the same instance_id")
		return err
	case errors.Is(err, sarama.ErrInconsistentGroupProtocol):
		return fmt.Errorf("its other members do not offer the assignor %s; set that on them, or choose another group: %w",
			m.assignor.Name(), err)
	default:
		return err
	}
	return nil
}

// loseMembership stops reading, as other members may have the partitions already.
func (m *member) loseMembership(why string) {
	if len(m.owned) > 0 && m.reading.Err() == nil {
		m.Env.Log.Warn("reading stops until the agent is in its group again", "group", m.Group, "cause", why)
		m.report(errors.New(why))
	}
	m.revokeAll(errEvicted)
	m.renewed = time.Time{}
	m.generation = unknown
	m.mustJoin = true
	m.joinedAs.Store(nil)
}

func (m *member) revokeAll(cause error) {
	for p := range m.owned {
		m.revoke(p, cause)
	}
}

func (m *member) revoke(p client.Partition, cause error) {
	m.owned[p].cancel(cause)
	m.revoked = append(m.revoked, m.owned[p])
	delete(m.owned, p)
}

// applyAssignment starts and stops the goroutines that read. Another join hands on the partitions that it gives up.
func (m *member) applyAssignment(assigned map[client.Partition]bool) {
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
		ctx, cancel := context.WithCancelCause(context.Background())
		done := make(chan struct{})
		m.owned[p] = assignment{cancel, done}
		go func() {
			defer close(done)
			m.consumePartition(ctx, p)
		}()
	}
}

// withinSession returns a context that ends when the session does, if there is one.
func (m *member) withinSession(ctx context.Context) (context.Context, context.CancelFunc) {
	if m.renewed.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, m.renewed.Add(m.SessionTimeout), client.ErrSilent)
}

func (m *member) heartbeat(ctx context.Context) error {
	ctx, cancel := m.withinSession(ctx)
	defer cancel()
	return m.groupClient.WithCoordinator(ctx, m.Group, func(addr string) error {
		sent := time.Now()
		var response *sarama.HeartbeatResponse
		err := m.groupClient.Call(ctx, addr, func(b *sarama.Broker) (err error) {
			response, err = b.Heartbeat(&sarama.HeartbeatRequest{
				Version: 3, GroupId: m.Group, MemberId: m.memberID, GenerationId: m.generation, GroupInstanceId: m.instanceID(),
			})
			return err
		})
		if err != nil {
			return err
		}
		if response.Err == sarama.ErrNoError || response.Err == sarama.ErrRebalanceInProgress {
			m.renewed = sent
		}
		return client.ErrorOf(response.Err)
	})
}

// leave hands the partitions on at once. If it fails, the group notices after the session timeout. A member with an
// instance id keeps its place for its restart.
func (m *member) leave(ctx context.Context) {
	if m.memberID == "" || m.InstanceID != "" {
		return
	}
	_ = m.groupClient.WithCoordinator(ctx, m.Group, func(addr string) error {
		return m.groupClient.Call(ctx, addr, func(b *sarama.Broker) error {
			_, err := b.LeaveGroup(&sarama.LeaveGroupRequest{
				Version: 3, GroupId: m.Group, Members: []sarama.MemberIdentity{{MemberId: m.memberID}},
			})
			return err
		})
	})
}
