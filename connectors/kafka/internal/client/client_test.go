package client

import (
	"errors"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/kafkatest"
)

func TestASilentBrokerIsGivenUpEvenOnARequestThatItMayDelay(t *testing.T) {
	t.Parallel()
	addr := kafkatest.Listen(t).Addr().String()
	c := New(&Cluster{Brokers: []string{addr}}, Options{Timeout: 50 * time.Millisecond})
	defer c.Close()
	err := c.CallDelayed(t.Context(), addr, time.Hour, func(b *sarama.Broker) error {
		_, err := b.JoinGroup(new(sarama.JoinGroupRequest))
		return err
	})
	if !errors.Is(err, ErrSilent) {
		t.Errorf("got %v", err)
	}
	err = c.Call(t.Context(), addr, func(*sarama.Broker) error { return errors.New("it was asked again") })
	if !errors.Is(err, ErrSilent) {
		t.Errorf("the next call got %v", err)
	}
}
