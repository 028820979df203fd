package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

// rebalanceHold is how long a coordinator that shows that it lives may hold a request in a rebalance. It waits for the
// longest rebalance timeout in the group, which a member cannot know. Java's is max.poll.interval.ms.
const rebalanceHold = time.Hour

// join takes part in one rebalance. The member reads its partitions meanwhile: a coordinator does not evict a member
// whose request it holds.
func (m *member) join(ctx context.Context) error {
	finding, cancel := m.withinSession(ctx)
	defer cancel()
	return m.control.withCoordinator(finding, m.Group, func(addr string) error {
		mayBeReturning := m.InstanceID != "" && m.memberID == ""
		topics := m.subscribed()
		joined, err := m.askToJoin(ctx, addr, topics)
		if err != nil {
			return err
		}
		m.heard = time.Now()
		m.generation = joined.GenerationId
		var plan sarama.BalanceStrategyPlan
		m.planned.Store(nil)
		leads := joined.LeaderId == m.memberID
		if leads {
			plan, err = m.plan(ctx, joined)
		}
		if err != nil {
			return err
		}
		assigned, err := m.sync(ctx, addr, plan)
		if err != nil {
			return err
		}
		m.heard = time.Now()
		m.joinedAs.Store(&identity{m.memberID, m.generation})
		maps.DeleteFunc(assigned, func(p partition, _ bool) bool { return !slices.Contains(topics, p.topic) })
		m.accept(assigned)
		if mayBeReturning && !leads {
			// A member that returns under its instance id gets its old partitions with no rebalance, whatever has changed,
			// and is not told if it leads. The next join starts one, because its subscription names another generation.
			m.mustJoin = true
		}
		return nil
	})
}

func (m *member) askToJoin(ctx context.Context, addr string, topics []string) (*sarama.JoinGroupResponse, error) {
	request := &sarama.JoinGroupRequest{
		Version: 5, GroupId: m.Group, MemberId: m.memberID, GroupInstanceId: m.instanceID(), ProtocolType: "consumer",
		SessionTimeout: int32(m.SessionTimeout.Milliseconds()), RebalanceTimeout: int32(m.rebalanceTimeout.Milliseconds()),
	}
	subscription, err := m.subscriptionMetadata(topics)
	if err == nil {
		err = request.AddGroupProtocolMetadata(m.assignor.Name(), subscription)
	}
	if err != nil {
		return nil, err
	}
	var response *sarama.JoinGroupResponse
	err = m.control.callHeld(ctx, addr, rebalanceHold, func(b *sarama.Broker) (err error) {
		response, err = b.JoinGroup(request)
		return err
	})
	if err != nil {
		return nil, err
	}
	if response.Err == sarama.ErrNoError || response.Err == sarama.ErrMemberIdRequired {
		m.memberID = response.MemberId
	}
	return response, failure(response.Err)
}

func (m *member) subscriptionMetadata(topics []string) (*sarama.ConsumerGroupMemberMetadata, error) {
	metadata := &sarama.ConsumerGroupMemberMetadata{Version: 1, Topics: topics}
	owned := map[string][]int32{}
	for p := range m.owned {
		owned[p.topic] = append(owned[p.topic], p.index)
	}
	// A coordinator takes any change of these bytes for a new subscription, so their order is fixed.
	for _, topic := range slices.Sorted(maps.Keys(owned)) {
		slices.Sort(owned[topic])
		metadata.OwnedPartitions = append(metadata.OwnedPartitions, &sarama.OwnedPartition{Topic: topic, Partitions: owned[topic]})
	}
	m.assignor.(sarama.OnAssignmentBalanceStrategy).OnAssignment(new(sarama.ConsumerGroupMemberAssignment), m.generation)
	var err error
	metadata.UserData, err = m.assignor.(sarama.SubscriptionUserDataBalanceStrategy).SubscriptionUserData(metadata.Topics)
	return metadata, err
}

// plan shares out the partitions, as the group's leader does.
func (m *member) plan(ctx context.Context, joined *sarama.JoinGroupResponse) (sarama.BalanceStrategyPlan, error) {
	members, err := joined.GetMembers()
	if err != nil {
		return nil, err
	}
	var topics []string
	for _, member := range members {
		topics = append(topics, member.Topics...)
	}
	ctx, cancel := m.withinSession(ctx)
	defer cancel()
	counts, err := countPartitions(ctx, m.control, slices.Compact(slices.Sorted(slices.Values(topics))))
	if err != nil {
		return nil, err
	}
	partitions := map[string][]int32{}
	for topic, count := range counts {
		for index := range int32(count) {
			partitions[topic] = append(partitions[topic], index)
		}
	}
	plan, err := m.assignor.Plan(members, partitions)
	if err != nil {
		return nil, fmt.Errorf("share out the partitions: %w", err)
	}
	m.planned.Store(&counts)
	return plan, nil
}

// countPartitions gives 0 for a topic that cannot be used.
func countPartitions(ctx context.Context, c *client, topics []string) (map[string]int, error) {
	counts := map[string]int{}
	if len(topics) == 0 {
		return counts, nil
	}
	layouts, err := c.describe(ctx, topics...)
	for name, l := range layouts {
		counts[name] = len(l.leaders)
	}
	return counts, err
}

// sync hands in the leader's plan, and returns this member's part of it.
func (m *member) sync(ctx context.Context, addr string, plan sarama.BalanceStrategyPlan) (map[partition]bool, error) {
	request := &sarama.SyncGroupRequest{Version: 3, GroupId: m.Group, MemberId: m.memberID, GenerationId: m.generation, GroupInstanceId: m.instanceID()}
	for id, topics := range plan {
		if err := request.AddGroupAssignmentMember(id, &sarama.ConsumerGroupMemberAssignment{Topics: topics}); err != nil {
			return nil, err
		}
	}
	var response *sarama.SyncGroupResponse
	err := m.control.callHeld(ctx, addr, rebalanceHold, func(b *sarama.Broker) (err error) {
		response, err = b.SyncGroup(request)
		return err
	})
	if err == nil {
		err = failure(response.Err)
	}
	if err != nil || len(response.MemberAssignment) == 0 {
		return nil, err
	}
	assignment, err := response.GetMemberAssignment()
	if err != nil {
		return nil, err
	}
	assigned := map[partition]bool{}
	for topic, indexes := range assignment.Topics {
		for _, index := range indexes {
			if index < 0 {
				return nil, fmt.Errorf("the group's leader has assigned partition %d", index)
			}
			assigned[partition{topic, index}] = true
		}
	}
	return assigned, nil
}
