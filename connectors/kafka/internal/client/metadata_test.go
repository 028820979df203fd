package client

import (
	"errors"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/kafkatest"
)

func TestMetadataComesFromTheFirstBrokerThatHasStarted(t *testing.T) {
	t.Parallel()
	starting := kafkatest.NewBroker(t)
	starting.Script(kafkatest.Responses{"MetadataRequest": sarama.NewMockMetadataResponse(t)})
	ready := kafkatest.NewBroker(t)
	ready.ScriptProduce("logs", sarama.ErrNoError, sarama.ErrNoError)
	c := New(&Cluster{Brokers: []string{starting.Addr(), ready.Addr()}}, Options{Timeout: MaxTimeout})
	defer c.Close()

	topics, err := c.Metadata(t.Context(), "logs", "absent")
	if err != nil {
		t.Fatal(err)
	}
	if logs := topics["logs"]; logs.Err != nil || len(logs.Leaders) != 2 || logs.Leaders[1].Addr != ready.Addr() {
		t.Errorf("got %+v", logs)
	}
	if err := topics["absent"].Err; !errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		t.Errorf("a topic that does not exist has the error %v", err)
	}

	asked := len(starting.History())
	if _, err := c.Metadata(t.Context(), "logs"); err != nil || len(starting.History()) > asked {
		t.Errorf("the broker that failed was asked first again (%v)", err)
	}
}
