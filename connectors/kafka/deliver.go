package kafka

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

const (
	// requestBytes bounds a request, unless it holds just one chunk.
	requestBytes = 8 << 20
	// replicaTimeout is how long a leader may wait for its replicas.
	replicaTimeout = 20 * time.Second
)

var compressions = map[string]sarama.CompressionCodec{
	"none":   sarama.CompressionNone,
	"gzip":   sarama.CompressionGZIP,
	"snappy": sarama.CompressionSnappy,
	"lz4":    sarama.CompressionLZ4,
	"zstd":   sarama.CompressionZSTD,
}

// deliver empties the busy lanes, to all their leaders at once. When it returns, nothing reads the records any more.
func (p *producer) deliver(ctx context.Context) {
	byLeader := map[string][]*lane{}
	for _, l := range p.busy {
		t := p.topics[l.topic]
		if int(l.index) >= len(t.leaders) || t.leaders[l.index].addr == "" {
			l.postpone(fmt.Errorf("find the leader of %s: %w", p.showLane(l), sarama.ErrLeaderNotAvailable))
			t.seen = time.Time{}
			continue
		}
		addr := t.leaders[l.index].addr
		byLeader[addr] = append(byLeader[addr], l)
	}
	var (
		senders sync.WaitGroup
		mu      sync.Mutex
	)
	for leader, lanes := range byLeader {
		senders.Go(func() {
			p.send(ctx, leader, lanes, func(l *lane, err error) {
				err = fmt.Errorf("write to %s at %s: %w", p.showLane(l), leader, err)
				for _, r := range l.queue {
					p.refuse(r, err)
				}
				l.queue = l.queue[:0]
				mu.Lock()
				defer mu.Unlock()
				p.topics[l.topic].seen = time.Time{} // its leaders may have changed
			})
		})
	}
	senders.Wait()
}

// send makes requests to one broker until its lanes are empty. fail must empty the lane that it is given.
func (p *producer) send(ctx context.Context, leader string, lanes []*lane, fail func(*lane, error)) {
	for len(lanes) > 0 {
		request := &sarama.ProduceRequest{Version: 8, RequiredAcks: sarama.WaitForAll, Timeout: int32(replicaTimeout.Milliseconds())}
		var sent, bytes int
		for _, l := range lanes {
			if bytes += l.cut(); sent > 0 && bytes > requestBytes {
				break
			}
			request.AddBatch(l.topic, l.index, l.batch(p.id, compressions[p.Compression]))
			sent++
		}
		var response *sarama.ProduceResponse
		err := p.client.callHeld(ctx, leader, replicaTimeout, func(b *sarama.Broker) (err error) {
			response, err = b.Produce(request)
			if err != nil {
				// The client may repeat the request, and a refusal of the repeat does not say what became of this one.
				for _, l := range lanes[:sent] {
					_ = l.unanswered(err)
				}
			}
			return err
		})
		if err != nil {
			for _, l := range lanes {
				fail(l, err)
			}
			return
		}
		for _, l := range lanes[:sent] {
			if err := l.settle(response.GetBlock(l.topic, l.index)); err != nil {
				fail(l, err)
			}
		}
		lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return len(l.queue) == 0 })
	}
}
