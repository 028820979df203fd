package kafka

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// One real broker cannot fail one partition and not another, so this one is scripted.
func TestARetriedCommitWritesOnlyWhatIsLeft(t *testing.T) {
	t.Parallel()
	scripted := sarama.NewMockBroker(t, 1)
	defer scripted.Close()
	answer := func(codes ...sarama.KError) {
		metadata := sarama.NewMockMetadataResponse(t).SetBroker(scripted.Addr(), 1)
		produce := sarama.NewMockProduceResponse(t)
		for i, code := range codes {
			metadata.SetLeader("logs", int32(i), 1)
			produce.SetError("logs", int32(i), code)
		}
		scripted.SetHandlerByMap(map[string]sarama.MockResponse{
			"ApiVersionsRequest":    sarama.NewMockApiVersionsResponse(t).SetApiKeys(nil),
			"InitProducerIDRequest": sarama.NewMockInitProducerIDResponse(t),
			"MetadataRequest":       metadata, "ProduceRequest": produce,
		})
	}
	pool := producers{model: *newProducer(t, scripted.Addr(), "logs")}
	pool.model.PartitionHeader = "to"
	defer pool.close()
	to := func(partition string) agenttest.Event {
		return agenttest.Event{Headers: map[string]string{"to": partition}}
	}
	put := pipeline.Put{
		Batches: []*pipeline.Batch{agenttest.Batch(to("0"), to("1")), agenttest.Batch(to("2"), to("0"), to("3"))},
		Safe:    func() { t.Error("a put with rejected events was called safe") },
	}
	const ok, waits, huge = sarama.ErrNoError, sarama.ErrNotEnoughReplicas, sarama.ErrMessageSizeTooLarge
	room := &reservation{producers: &pool}
	defer room.Rollback()

	answer(ok, waits, huge, waits)
	err := room.Commit(t.Context(), put)
	if _, final := errors.AsType[*pipeline.Outcomes](err); final || !errors.Is(err, waits) {
		t.Fatalf("the first commit gave %v", err)
	}
	answer(waits, ok, waits, huge) // writing to 0 or 2 again would fail
	outcomes, final := errors.AsType[*pipeline.Outcomes](room.Commit(t.Context(), put))
	if !final || len(outcomes.Pending) > 0 || !slices.Equal(slices.Sorted(maps.Keys(outcomes.Rejected)), []int{2, 4}) {
		t.Errorf("the second commit gave %#v", outcomes)
	}
}

func TestAnOptionalPutDoesNotWaitForBrokersThatAreAway(t *testing.T) {
	c := channel{watcher: new(watcher)}
	c.watcher.failing.Store(true)
	if _, err := c.Reserve(noWait(), pipeline.Size{}); !errors.Is(err, errUnreachable) {
		t.Errorf("an optional put got %v", err)
	}
	if _, err := c.Reserve(t.Context(), pipeline.Size{}); err != nil {
		t.Errorf("a required put got %v", err)
	}
}
