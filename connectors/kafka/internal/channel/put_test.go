package channel

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/kafkatest"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/producer"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// One real broker cannot fail one partition and not another, so this one is scripted.
func TestARetriedCommitWritesOnlyWhatIsLeft(t *testing.T) {
	t.Parallel()
	broker := kafkatest.NewBroker(t)
	topic, err := template.Parse("logs")
	if err != nil {
		t.Fatal(err)
	}
	pool := producerPool{config: producer.Config{
		Cluster: &client.Cluster{Brokers: []string{broker.Addr()}},
		Codec:   new(codec.Codec),
		Routing: producer.Routing{Topic: topic, PartitionHeader: "to"},
	}}
	defer pool.close()
	to := func(partition string) agenttest.Event {
		return agenttest.Event{Headers: map[string]string{"to": partition}}
	}
	put := transaction.Put{
		Batches: []*pipeline.Batch{agenttest.Batch(to("0"), to("1")), agenttest.Batch(to("2"), to("0"), to("3"))},
		Safe:    func() { t.Error("a put with rejected events was called safe") },
	}
	const (
		ok    = sarama.ErrNoError
		waits = sarama.ErrNotEnoughReplicas
		huge  = sarama.ErrMessageSizeTooLarge
	)
	room := &reservation{producers: &pool}
	defer room.Rollback()

	broker.ScriptProduce("logs", ok, waits, huge, waits)
	err = room.Commit(t.Context(), put)
	if _, final := errors.AsType[*pipeline.Outcomes](err); final || !errors.Is(err, waits) {
		t.Fatalf("the first commit gave %v", err)
	}
	broker.ScriptProduce("logs", waits, ok, waits, huge) // writing to 0 or 2 again would fail
	outcomes, final := errors.AsType[*pipeline.Outcomes](room.Commit(t.Context(), put))
	if !final || len(outcomes.Pending) > 0 || !slices.Equal(slices.Sorted(maps.Keys(outcomes.Rejected)), []int{2, 4}) {
		t.Errorf("the second commit gave %#v", outcomes)
	}
}
