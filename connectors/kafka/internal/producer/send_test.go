package producer

import (
	"bytes"
	"encoding/binary"
	"sync"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/kafkatest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// numbers are what a broker knows a repeated record batch by.
type numbers struct {
	partition uint32
	epoch     uint16
	sequence  uint32
}

// numbersIn reads a request with one record batch for the topic "logs".
func numbersIn(request []byte) numbers {
	_, partitions, _ := bytes.Cut(request, []byte("logs"))
	batch := partitions[12:]
	return numbers{binary.BigEndian.Uint32(partitions[4:]), binary.BigEndian.Uint16(batch[51:]), binary.BigEndian.Uint32(batch[53:])}
}

func TestARecordBatchWhoseResponseWasLostKeepsItsNumbersThoughItsRepeatIsRefused(t *testing.T) {
	t.Parallel()
	broker := kafkatest.NewBroker(t)
	var (
		mu       sync.Mutex
		requests int
		stored   = map[numbers]string{}
	)
	answer := func(code sarama.KError) { broker.ScriptProduce("logs", code, code) }
	addr := kafkatest.Proxy(t, broker.Addr(), func(key uint16, request []byte) bool {
		if key != kafkatest.ProduceKey {
			return true
		}
		mu.Lock()
		defer mu.Unlock()
		requests++
		if requests == 2 {
			answer(sarama.ErrNotEnoughReplicas)
			return true
		}
		answer(sarama.ErrNoError)
		if n := numbersIn(request); stored[n] == "" {
			stored[n] = string(request)
		}
		return requests > 1
	})
	answer(sarama.ErrNoError)

	p := newProducer(t, addr, "logs")
	for _, body := range []string{"first event", "second event"} {
		if err := p.Write(t.Context(), agenttest.Batch(agenttest.Lines(body)...)); err != nil {
			t.Fatal(err)
		}
		copies := 0
		mu.Lock()
		for _, request := range stored {
			copies += bytes.Count([]byte(request), []byte(body))
		}
		mu.Unlock()
		if copies != 1 {
			t.Errorf("the %s is stored %d times", body, copies)
		}
	}
}
