package producer

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/kafkatest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func newProducer(t *testing.T, addr, topic string) *Producer {
	t.Helper()
	name, err := template.Parse(topic)
	if err != nil {
		t.Fatal(err)
	}
	p := New(Config{Cluster: &client.Cluster{Brokers: []string{addr}}, Codec: new(codec.Codec), Routing: Routing{Topic: name}})
	t.Cleanup(p.Close)
	return p
}

func TestWriteHangsUpOnASilentBrokerWhenItsContextEnds(t *testing.T) {
	listener := kafkatest.Listen(t)
	ctx, cancel := context.WithCancel(t.Context())
	hungUp := make(chan error, 1)
	go func() {
		conn, err := listener.Accept()
		cancel()
		if err == nil {
			defer conn.Close()
			_, _ = io.Copy(io.Discard, conn) // a reset is a hang-up too
		}
		hungUp <- err
	}()
	err := newProducer(t, listener.Addr().String(), "logs").Write(ctx, agenttest.Batch(agenttest.Lines("a")...))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := <-hungUp; err != nil {
		t.Error(err)
	}
}

func TestATopicThatAnEventChoseIsPrivate(t *testing.T) {
	t.Parallel()
	broker := kafkatest.NewBroker(t)
	broker.ScriptProduce("full-4111", sarama.ErrNotEnoughReplicas)
	for topic, private := range map[string]bool{"full-%{card}": true, "absent-%{card}": true, "full-4111": false} {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			event := agenttest.Event{Headers: map[string]string{"card": "4111"}}
			err := newProducer(t, broker.Addr(), topic).Write(t.Context(), agenttest.Batch(event))
			if err == nil || !strings.Contains(err.Error(), "4111") || strings.Contains(pipeline.Public(err.Error()), "4111") == private {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestWhatABrokerSaysIsPrivate(t *testing.T) {
	err := withDetail(sarama.ErrInvalidRecord, new("key 4111 is invalid"))
	if want := sarama.ErrInvalidRecord.Error() + ": (see the log)"; pipeline.Public(err.Error()) != want {
		t.Errorf("got %v", err)
	}
}

func TestAPartitionThatFailsPostponesOnlyItsOwnEventsAndKeepsTheirOrder(t *testing.T) {
	t.Parallel()
	broker := kafkatest.NewBroker(t)
	p := newProducer(t, broker.Addr(), "logs")
	p.config.Routing.PartitionHeader = "to"
	p.config.Postpone = true
	to := func(partition string) agenttest.Event {
		return agenttest.Event{ID: pipeline.DeriveID(rand.Text()), Headers: map[string]string{"to": partition}}
	}
	postponed := func(want []int, events ...agenttest.Event) {
		t.Helper()
		err := p.Write(t.Context(), agenttest.Batch(events...))
		outcomes, ok := errors.AsType[*pipeline.Outcomes](err)
		if !ok || len(outcomes.Pending) > 0 || !slices.Equal(slices.Sorted(maps.Keys(outcomes.Postponed)), want) {
			t.Fatalf("got %v, want %v postponed", err, want)
		}
	}
	first := to("1")
	second := to("1")
	broker.ScriptProduce("logs", sarama.ErrNoError, sarama.ErrNotEnoughReplicas)
	postponed([]int{1}, to("0"), first)
	broker.ScriptProduce("logs", sarama.ErrNoError, sarama.ErrNoError)
	postponed([]int{0}, second, to("0"))
	if err := p.Write(t.Context(), agenttest.Batch(first, second)); err != nil {
		t.Errorf("in their order they got %v", err)
	}

	broker.ScriptProduce("logs", sarama.ErrNotEnoughReplicas, sarama.ErrNotEnoughReplicas)
	if err := p.Write(t.Context(), agenttest.Batch(to("0"), to("1"))); !errors.Is(err, sarama.ErrNotEnoughReplicas) {
		t.Errorf("a topic that takes nothing gave %v", err)
	}
}
