package changelog

import (
	"bytes"
	"context"
	"maps"
	"sync"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

// scanner lets the source partitions whose state is in one partition of the state topic share a pass along it.
type scanner struct {
	mu     sync.Mutex
	queues map[int32]*scanQueue
}

type scanQueue struct {
	// turn holds an element during a pass.
	turn chan struct{}
	// waiting holds the requests by owner, which has one at a time. The scanner's lock guards it.
	waiting map[string]*scanRequest
}

// scanRequest is used only by the goroutine whose turn it is.
type scanRequest struct {
	found map[recordID][]byte
	done  bool
}

// scan returns a source partition's records that have no tombstone. One pass serves all who asked before it began.
func (s *Store) scan(ctx context.Context, topic client.TopicMetadata, partition int32, source Source) (map[recordID][]byte, error) {
	owner := s.ownerOf(source)
	queue, request := s.scanner.enqueue(partition, owner)
	defer s.scanner.dequeue(queue, owner)
	select {
	case queue.turn <- struct{}{}:
		defer func() { <-queue.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if request.done {
		return request.found, nil
	}

	requests := s.scanner.unserved(queue)
	found := map[string]map[recordID][]byte{}
	for owner := range requests {
		found[owner] = map[recordID][]byte{}
	}
	err := s.topic.read(ctx, topic.Leaders[partition], partition, func(r record) {
		switch wanted := found[r.owner]; {
		case wanted == nil:
		case r.value == nil:
			delete(wanted, r.id)
		default:
			wanted[r.id] = bytes.Clone(r.value) // lets go of the response
		}
	})
	if err != nil {
		return nil, err // the next in turn tries again for the others
	}
	for owner, served := range requests {
		*served = scanRequest{found: found[owner], done: true}
	}
	return request.found, nil
}

func (s *scanner) enqueue(partition int32, owner string) (*scanQueue, *scanRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queues == nil {
		s.queues = map[int32]*scanQueue{}
	}
	if s.queues[partition] == nil {
		s.queues[partition] = &scanQueue{turn: make(chan struct{}, 1), waiting: map[string]*scanRequest{}}
	}
	queue := s.queues[partition]
	queue.waiting[owner] = new(scanRequest)
	return queue, queue.waiting[owner]
}

func (s *scanner) dequeue(queue *scanQueue, owner string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(queue.waiting, owner)
}

func (s *scanner) unserved(queue *scanQueue) map[string]*scanRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := maps.Clone(queue.waiting)
	maps.DeleteFunc(requests, func(_ string, r *scanRequest) bool { return r.done })
	return requests
}
