package consumer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

// maxRebalanceDelay is how long a coordinator that shows that it is alive may delay a response in a rebalance. It waits
// for the longest rebalance timeout in the group, which a member cannot know. Java's is max.poll.interval.ms.
const maxRebalanceDelay = time.Hour

// join takes part in one rebalance. The member reads its partitions meanwhile: a coordinator does not evict a member
// whose response it delays.
func (m *member) join(ctx context.Context) error {
	session, cancel := m.withinSession(ctx)
	defer cancel()
	return m.groupClient.WithCoordinator(session, m.Group, func(addr string) error {
		mayBeReturning := m.InstanceID != "" && m.memberID == ""
		topics := m.topicNames()
		joined, err := m.joinGroup(ctx, addr, topics)
		if err != nil {
			return err
		}
		m.renewed = time.Now()
		m.generation = joined.GenerationId
		var plan sarama.BalanceStrategyPlan
		m.plannedCounts.Store(nil)
		leads := joined.LeaderId == m.memberID
		if leads {
			plan, err = m.plan(ctx, joined)
		}
		if err != nil {
			return err
		}
		assigned, err := m.syncGroup(ctx, addr, plan)
		if err != nil {
			return err
		}
		m.renewed = time.Now()
		maps.DeleteFunc(assigned, func(p client.Partition, _ bool) bool { return !slices.Contains(topics, p.Topic) })
		m.mu.Lock()
		m.assigned = assigned
		m.mu.Unlock()
		m.joinedAs.Store(&memberIdentity{m.memberID, m.generation})
		m.applyAssignment(assigned)
		if mayBeReturning && !leads {
			// A member that returns under its instance id gets its old partitions with no rebalance, whatever has changed,
			// and is not told if it leads. The next join starts one, because its subscription names another generation.
			m.mustJoin = true
		}
		return nil
	})
}

func (m *member) joinGroup(ctx context.Context, addr string, topics []string) (*sarama.JoinGroupResponse, error) {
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
	err = m.groupClient.CallDelayed(ctx, addr, maxRebalanceDelay, func(b *sarama.Broker) (err error) {
		response, err = b.JoinGroup(request)
		return err
	})
	if err != nil {
		return nil, err
	}
	if response.Err == sarama.ErrNoError || response.Err == sarama.ErrMemberIdRequired {
		m.memberID = response.MemberId
	}
	return response, client.ErrorOf(response.Err)
}

func (m *member) subscriptionMetadata(topics []string) (*sarama.ConsumerGroupMemberMetadata, error) {
	metadata := &sarama.ConsumerGroupMemberMetadata{Version: 1, Topics: topics}
	owned := map[string][]int32{}
	for p := range m.owned {
		owned[p.Topic] = append(owned[p.Topic], p.Index)
	}
	// A coordinator takes any change of these bytes for a new subscription, so their order is fixed.
	for _, topic := range slices.Sorted(maps.Keys(owned)) {
		slices.Sort(owned[topic])
		metadata.OwnedPartitions = append(metadata.OwnedPartitions, &sarama.OwnedPartition{Topic: topic, Partitions: owned[topic]})
	}
	// The assignor puts the generation that it was last told into the user data.
	m.assignor.(sarama.OnAssignmentBalanceStrategy).OnAssignment(new(sarama.ConsumerGroupMemberAssignment), m.generation)
	var err error
	metadata.UserData, err = m.assignor.(sarama.SubscriptionUserDataBalanceStrategy).SubscriptionUserData(metadata.Topics)
	return metadata, err
}

// plan assigns the partitions to the members, as the group's leader does.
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
	counts, err := countPartitions(ctx, m.groupClient, slices.Compact(slices.Sorted(slices.Values(topics))))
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
	m.plannedCounts.Store(&counts)
	return plan, nil
}

// syncGroup hands in the leader's plan, and returns this member's part of it.
func (m *member) syncGroup(ctx context.Context, addr string, plan sarama.BalanceStrategyPlan) (map[client.Partition]bool, error) {
	request := &sarama.SyncGroupRequest{
		Version: 3, GroupId: m.Group, MemberId: m.memberID, GenerationId: m.generation, GroupInstanceId: m.instanceID(),
	}
	for id, topics := range plan {
		if err := request.AddGroupAssignmentMember(id, &sarama.ConsumerGroupMemberAssignment{Topics: topics}); err != nil {
			return nil, err
		}
	}
	var response *sarama.SyncGroupResponse
	err := m.groupClient.CallDelayed(ctx, addr, maxRebalanceDelay, func(b *sarama.Broker) (err error) {
		response, err = b.SyncGroup(request)
		return err
	})
	if err == nil {
		err = client.ErrorOf(response.Err)
	}
	if err != nil || len(response.MemberAssignment) == 0 {
		return nil, err
	}
	assignment, err := response.GetMemberAssignment()
	if err != nil {
		return nil, err
	}
	assigned := map[client.Partition]bool{}
	for topic, indexes := range assignment.Topics {
		for _, index := range indexes {
			if index < 0 {
				return nil, fmt.Errorf("the group's leader has assigned partition %d", index)
			}
			assigned[client.Partition{Topic: topic, Index: index}] = true
		}
	}
	return assigned, nil
}
