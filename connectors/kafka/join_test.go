package kafka

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
)

// newFollower returns a member whose coordinator is at addr.
func newFollower(t *testing.T, addr string) *member {
	m := newConsumer(t, addr).newMember()
	m.memberID = "follower"
	m.control.coordinators[m.Group] = addr
	return m
}

func TestAJoinOutwaitsAMemberWithALongerRebalanceTimeout(t *testing.T) {
	t.Parallel()
	scripted := mockBroker(t)
	script(t, scripted, map[string]sarama.MockResponse{
		"JoinGroupRequest": sarama.NewMockJoinGroupResponse(t).SetMemberId("follower").SetLeaderId("slow"),
		"SyncGroupRequest": sarama.NewMockSyncGroupResponse(t),
	})
	const patience = 3 // in pings
	pings := make(chan struct{})
	addr := interpose(t, scripted.Addr(), func(key uint16, _ []byte) bool {
		if key == apiVersionsKey {
			wake(pings)
		}
		for n := 0; key == joinGroupKey && n < patience+2; n++ {
			select {
			case <-pings:
			case <-t.Context().Done():
				return false
			}
		}
		return true
	})
	m := newFollower(t, addr)
	m.rebalanceTimeout = time.Millisecond
	m.control.timeout = patience * pingInterval
	if err := m.join(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAGroupWithOtherAssignorsIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	scripted := mockBroker(t)
	script(t, scripted, map[string]sarama.MockResponse{
		"JoinGroupRequest": sarama.NewMockJoinGroupResponse(t).SetError(sarama.ErrInconsistentGroupProtocol),
	})
	err := newFollower(t, scripted.Addr()).step(t.Context())
	if !errors.Is(err, sarama.ErrInconsistentGroupProtocol) || !strings.Contains(err.Error(), "cooperative-sticky") {
		t.Errorf("got %v", err)
	}
}
