package channel

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/kafkatest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestAnOptionalPutDoesNotWaitForBrokersThatAreAway(t *testing.T) {
	t.Parallel()
	starting := kafkatest.NewBroker(t)
	starting.Script(kafkatest.Responses{"MetadataRequest": sarama.NewMockMetadataResponse(t)})
	c := Channel{Topic: "logs"}
	c.Brokers = []string{starting.Addr()}
	c.SessionTimeout = time.Minute
	if err := c.Open(t.Context(), pipeline.NewEnv("c", slog.New(slog.DiscardHandler))); err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	agenttest.Eventually(t, "the monitor to miss the brokers", c.monitor.Unreachable)

	if _, err := c.Reserve(noWait(), pipeline.Size{}); !errors.Is(err, errUnreachable) {
		t.Errorf("an optional put got %v", err)
	}
	if _, err := c.Reserve(t.Context(), pipeline.Size{}); err != nil {
		t.Errorf("a required put got %v", err)
	}
}
