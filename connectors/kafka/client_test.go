package kafka

import (
	"errors"
	"net"
	"testing"
	"time"

	"github.com/IBM/sarama"
)

// silentBroker returns an address at which connections succeed and nothing answers.
func silentBroker(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func TestASilentBrokerIsGivenUpEvenOnARequestThatItMayHold(t *testing.T) {
	t.Parallel()
	addr := silentBroker(t)
	c := (&cluster{Brokers: []string{addr}}).newClient(50 * time.Millisecond)
	defer c.close()
	err := c.callHeld(t.Context(), addr, time.Hour, func(b *sarama.Broker) error {
		_, err := b.JoinGroup(new(sarama.JoinGroupRequest))
		return err
	})
	if !errors.Is(err, errSilent) {
		t.Errorf("got %v", err)
	}
	err = c.call(t.Context(), addr, func(*sarama.Broker) error { return errors.New("it was asked again") })
	if !errors.Is(err, errSilent) {
		t.Errorf("the next call got %v", err)
	}
}
