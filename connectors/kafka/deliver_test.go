package kafka

import (
	"bytes"
	"encoding/binary"
	"sync"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// numbers are what a broker knows a repeated chunk by.
type numbers struct {
	partition uint32
	epoch     uint16
	sequence  uint32
}

// numbersIn reads a request with one chunk for the topic "logs".
func numbersIn(request []byte) numbers {
	_, partitions, _ := bytes.Cut(request, []byte("logs"))
	batch := partitions[12:]
	return numbers{binary.BigEndian.Uint32(partitions[4:]), binary.BigEndian.Uint16(batch[51:]), binary.BigEndian.Uint32(batch[53:])}
}

func TestAChunkWhoseAnswerWasLostKeepsItsNumbersThoughItsRepeatIsRefused(t *testing.T) {
	t.Parallel()
	scripted := mockBroker(t)
	var (
		addr   string
		mu     sync.Mutex
		chunks int
		stored = map[numbers]string{}
	)
	answer := func(code sarama.KError) {
		script(t, scripted, map[string]sarama.MockResponse{
			"InitProducerIDRequest": sarama.NewMockInitProducerIDResponse(t),
			"MetadataRequest":       sarama.NewMockMetadataResponse(t).SetBroker(addr, 1).SetLeader("logs", 0, 1).SetLeader("logs", 1, 1),
			"ProduceRequest":        sarama.NewMockProduceResponse(t).SetError("logs", 0, code).SetError("logs", 1, code),
		})
	}
	addr = interpose(t, scripted.Addr(), func(key uint16, request []byte) bool {
		if key != produceKey {
			return true
		}
		mu.Lock()
		defer mu.Unlock()
		chunks++
		if chunks == 2 {
			answer(sarama.ErrNotEnoughReplicas)
			return true
		}
		answer(sarama.ErrNoError)
		if n := numbersIn(request); stored[n] == "" {
			stored[n] = string(request)
		}
		return chunks > 1
	})
	answer(sarama.ErrNoError)

	p := newProducer(t, addr, "logs")
	for _, body := range []string{"first event", "second event"} {
		if err := p.write(t.Context(), agenttest.Batch(agenttest.Lines(body)...)); err != nil {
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
