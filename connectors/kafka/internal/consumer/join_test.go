package consumer

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/kafkatest"
)

// newCoordinator returns a broker that coordinates the group "readers", and has these other responses.
func newCoordinator(t *testing.T, responses kafkatest.Responses) *kafkatest.Broker {
	broker := kafkatest.NewBroker(t)
	responses["FindCoordinatorRequest"] = sarama.NewMockFindCoordinatorResponse(t).
		SetCoordinator(sarama.CoordinatorGroup, "readers", broker.MockBroker)
	broker.Script(responses)
	return broker
}

// newFollower returns a member that does not lead its group.
func newFollower(c *consumer) *member {
	m := newMember(c)
	m.memberID = "follower"
	return m
}

func TestAJoinOutwaitsAMemberWithALongerRebalanceTimeout(t *testing.T) {
	t.Parallel()
	broker := newCoordinator(t, kafkatest.Responses{
		"JoinGroupRequest": sarama.NewMockJoinGroupResponse(t).SetMemberId("follower").SetLeaderId("slow"),
		"SyncGroupRequest": sarama.NewMockSyncGroupResponse(t),
	})
	const timeoutInPings = 3
	pings := make(chan struct{})
	addr := kafkatest.Proxy(t, broker.Addr(), func(key uint16, _ []byte) bool {
		if key == kafkatest.APIVersionsKey {
			notify(pings)
		}
		for n := 0; key == kafkatest.JoinGroupKey && n < timeoutInPings+2; n++ {
			select {
			case <-pings:
			case <-t.Context().Done():
				return false
			}
		}
		return true
	})
	c := idleConsumer(t, addr)
	c.groupClient.Close()
	c.groupClient = client.New(c.Cluster, client.Options{Timeout: timeoutInPings * client.PingInterval})
	m := newFollower(c)
	m.rebalanceTimeout = time.Millisecond
	if err := m.join(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAGroupWithOtherAssignorsIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	broker := newCoordinator(t, kafkatest.Responses{
		"JoinGroupRequest": sarama.NewMockJoinGroupResponse(t).SetError(sarama.ErrInconsistentGroupProtocol),
	})
	err := newFollower(idleConsumer(t, broker.Addr())).joinOrHeartbeat(t.Context())
	if !errors.Is(err, sarama.ErrInconsistentGroupProtocol) || !strings.Contains(err.Error(), "cooperative-sticky") {
		t.Errorf("got %v", err)
	}
}
