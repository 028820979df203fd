package producer

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

const (
	// requestBytes bounds a request, unless it holds just one record batch.
	requestBytes = 8 << 20
	// replicaTimeout is how long a leader may wait for its replicas.
	replicaTimeout = 20 * time.Second
)

// Compression holds the config key that says how record batches are compressed.
type Compression struct {
	Algorithm string `toml:"compression" default:"none" enum:"none,gzip,snappy,lz4,zstd"`
}

var compressionCodecs = map[string]sarama.CompressionCodec{
	"none":   sarama.CompressionNone,
	"gzip":   sarama.CompressionGZIP,
	"snappy": sarama.CompressionSnappy,
	"lz4":    sarama.CompressionLZ4,
	"zstd":   sarama.CompressionZSTD,
}

// send empties the queues of the active partitions, to all their leaders at once. When it returns, nothing reads the
// records any more.
func (p *Producer) send(ctx context.Context) {
	byLeader := map[string][]*partition{}
	for _, part := range p.active {
		t := p.topics[part.Topic]
		if int(part.Index) >= len(t.leaders) || t.leaders[part.Index].Addr == "" {
			part.failQueue(fmt.Errorf("find the leader of %s: %w", p.showPartition(part), sarama.ErrLeaderNotAvailable))
			t.expire()
			continue
		}
		addr := t.leaders[part.Index].Addr
		byLeader[addr] = append(byLeader[addr], part)
	}
	var (
		senders sync.WaitGroup
		mu      sync.Mutex // guards the topics, whose partitions may have different leaders
	)
	for leader, partitions := range byLeader {
		fail := func(part *partition, err error) {
			err = fmt.Errorf("write to %s at %s: %w", p.showPartition(part), leader, err)
			for _, r := range part.queue {
				p.failRecord(r, err)
			}
			part.queue = part.queue[:0]
			mu.Lock()
			defer mu.Unlock()
			p.topics[part.Topic].expire() // its leaders may have changed
		}
		senders.Go(func() { p.sendToLeader(ctx, leader, partitions, fail) })
	}
	senders.Wait()
}

// sendToLeader makes requests to one broker until the queues of its partitions are empty. fail must empty the queue
// of the partition that it is given.
func (p *Producer) sendToLeader(ctx context.Context, leader string, partitions []*partition, fail func(*partition, error)) {
	for len(partitions) > 0 {
		request, included := p.newRequest(partitions)
		var response *sarama.ProduceResponse
		err := p.client.CallDelayed(ctx, leader, replicaTimeout, func(b *sarama.Broker) (err error) {
			response, err = b.Produce(request)
			if err != nil {
				// The client may repeat the request, and a refusal of the repeat does not say what became of this one.
				for _, part := range included {
					part.markInDoubt()
				}
			}
			return err
		})
		if err != nil {
			for _, part := range partitions {
				fail(part, err)
			}
			return
		}
		for _, part := range included {
			if err := part.handleResponse(response.GetBlock(part.Topic, part.Index)); err != nil {
				fail(part, err)
			}
		}
		partitions = slices.DeleteFunc(partitions, func(part *partition) bool { return len(part.queue) == 0 })
	}
}

// newRequest returns a request with the next record batch of as many partitions as fit, and those partitions.
func (p *Producer) newRequest(partitions []*partition) (_ *sarama.ProduceRequest, included []*partition) {
	request := &sarama.ProduceRequest{Version: 8, RequiredAcks: sarama.WaitForAll, Timeout: int32(replicaTimeout.Milliseconds())}
	compression := compressionCodecs[p.config.Compression.Algorithm]
	bytes := 0
	for i, part := range partitions {
		bytes += part.chooseBatch()
		if i > 0 && bytes > requestBytes {
			return request, partitions[:i]
		}
		request.AddBatch(part.Topic, part.Index, part.recordBatch(p.id, compression))
	}
	return request, partitions
}
