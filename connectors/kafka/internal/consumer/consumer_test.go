package consumer

import (
	"log/slog"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

// idleConsumer returns a consumer of the topic "logs" that does not run.
func idleConsumer(t *testing.T, addr string) *consumer {
	c := newConsumer(t.Context(), Config{
		Cluster:      &client.Cluster{Brokers: []string{addr}},
		Membership:   Membership{Group: "readers", SessionTimeout: time.Minute},
		Subscription: Subscription{Topics: []string{"logs"}},
		Env:          pipeline.NewEnv("in", slog.New(slog.DiscardHandler)),
	})
	t.Cleanup(c.close)
	return c
}

// logs names a partition of that topic.
func logs(index int32) client.Partition { return client.Partition{Topic: "logs", Index: index} }
