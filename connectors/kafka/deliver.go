package kafka

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

const (
	// requestBytes bounds a request, unless it holds just one chunk.
	requestBytes = 8 << 20
	// replicaTimeout is how long a leader may wait for its replicas. It is below sarama's time limit for an answer.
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
func (p *producer) deliver() {
	byLeader := map[*sarama.Broker][]*lane{}
	for _, l := range p.busy {
		if leader, err := p.client.Leader(l.topic, l.index); err != nil {
			l.postpone(fmt.Errorf("find the leader of %s: %w", p.showLane(l), withoutTopic{err, l.topic}))
		} else {
			byLeader[leader] = append(byLeader[leader], l)
		}
	}
	var (
		senders sync.WaitGroup
		mu      sync.Mutex
	)
	for leader, lanes := range byLeader {
		senders.Go(func() {
			p.send(leader, lanes, func(l *lane, err error) {
				err = fmt.Errorf("write to %s at %s: %w", p.showLane(l), leader.Addr(), err)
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
func (p *producer) send(leader *sarama.Broker, lanes []*lane, fail func(*lane, error)) {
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
		response, err := leader.Produce(request)
		if err != nil {
			_ = leader.Close() // a late answer must not be taken for the next one
			for i, l := range lanes {
				if i < sent {
					_ = l.unanswered(err)
				}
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
