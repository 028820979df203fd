package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func newProducer(t testing.TB, addr, topic string) *producer {
	t.Helper()
	name, err := template.Parse(topic)
	if err != nil {
		t.Fatal(err)
	}
	p := &producer{cluster: &cluster{Brokers: []string{addr}}, codec: new(codec), placement: &placement{Topic: name}, packing: new(packing)}
	t.Cleanup(p.disconnect)
	return p
}

func TestWriteHangsUpOnASilentBrokerWhenItsContextEnds(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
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
	err = newProducer(t, listener.Addr().String(), "logs").write(ctx, agenttest.Batch(agenttest.Lines("a")...))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := <-hungUp; err != nil {
		t.Error(err)
	}
}

func TestATopicThatAnEventChoseIsPrivate(t *testing.T) {
	t.Parallel()
	scripted := sarama.NewMockBroker(t, 1)
	t.Cleanup(scripted.Close)
	scripted.SetHandlerByMap(map[string]sarama.MockResponse{
		"ApiVersionsRequest":    sarama.NewMockApiVersionsResponse(t).SetApiKeys(nil),
		"InitProducerIDRequest": sarama.NewMockInitProducerIDResponse(t),
		"MetadataRequest":       sarama.NewMockMetadataResponse(t).SetBroker(scripted.Addr(), 1).SetLeader("full-4111", 0, 1),
		"ProduceRequest":        sarama.NewMockProduceResponse(t).SetError("full-4111", 0, sarama.ErrNotEnoughReplicas),
	})
	for topic, private := range map[string]bool{"full-%{card}": true, "absent-%{card}": true, "full-4111": false} {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			event := agenttest.Event{Headers: map[string]string{"card": "4111"}}
			err := newProducer(t, scripted.Addr(), topic).write(t.Context(), agenttest.Batch(event))
			if err == nil || !strings.Contains(err.Error(), "4111") || strings.Contains(pipeline.Public(err.Error()), "4111") == private {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestWhatABrokerSaysIsPrivate(t *testing.T) {
	err := explain(sarama.ErrInvalidRecord, new("key 4111 is invalid"))
	if want := sarama.ErrInvalidRecord.Error() + ": (see the log)"; pipeline.Public(err.Error()) != want {
		t.Errorf("got %v", err)
	}
}

func TestAPartitionThatFailsPostponesOnlyItsOwnEventsAndKeepsTheirOrder(t *testing.T) {
	t.Parallel()
	scripted := sarama.NewMockBroker(t, 1)
	defer scripted.Close()
	answer := func(first, second sarama.KError) {
		scripted.SetHandlerByMap(map[string]sarama.MockResponse{
			"ApiVersionsRequest":    sarama.NewMockApiVersionsResponse(t).SetApiKeys(nil),
			"InitProducerIDRequest": sarama.NewMockInitProducerIDResponse(t),
			"MetadataRequest":       sarama.NewMockMetadataResponse(t).SetBroker(scripted.Addr(), 1).SetLeader("logs", 0, 1).SetLeader("logs", 1, 1),
			"ProduceRequest":        sarama.NewMockProduceResponse(t).SetError("logs", 0, first).SetError("logs", 1, second),
		})
	}
	p := newProducer(t, scripted.Addr(), "logs")
	p.PartitionHeader = "to"
	p.postpones = true
	to := func(partition string) agenttest.Event {
		return agenttest.Event{ID: pipeline.DeriveID(rand.Text()), Headers: map[string]string{"to": partition}}
	}
	postponed := func(want []int, events ...agenttest.Event) {
		t.Helper()
		err := p.write(t.Context(), agenttest.Batch(events...))
		outcomes, ok := errors.AsType[*pipeline.Outcomes](err)
		if !ok || len(outcomes.Pending) > 0 || !slices.Equal(slices.Sorted(maps.Keys(outcomes.Postponed)), want) {
			t.Fatalf("got %v, want %v postponed", err, want)
		}
	}
	first, second := to("1"), to("1")
	answer(sarama.ErrNoError, sarama.ErrNotEnoughReplicas)
	postponed([]int{1}, to("0"), first)
	answer(sarama.ErrNoError, sarama.ErrNoError)
	postponed([]int{0}, second, to("0"))
	if err := p.write(t.Context(), agenttest.Batch(first, second)); err != nil {
		t.Errorf("in their order they got %v", err)
	}

	answer(sarama.ErrNotEnoughReplicas, sarama.ErrNotEnoughReplicas)
	if err := p.write(t.Context(), agenttest.Batch(to("0"), to("1"))); !errors.Is(err, sarama.ErrNotEnoughReplicas) {
		t.Errorf("a topic that takes nothing gave %v", err)
	}
}
