package consumer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

const (
	partitionFetchBytes = 1 << 20
	requestFetchBytes   = 50 << 20
	// pollWait is how long a broker delays a fetch when it has no records. A partition that joins in waits that out.
	pollWait = 100 * time.Millisecond
	// remoteWait is how long it may delay a fetch of records that it is known to have, but not at hand.
	remoteWait = 10 * time.Second
	// linger lets the partitions of one poll join the next.
	linger = 2 * time.Millisecond
)

// fetch asks a leader for a partition's records from an offset on. A leader with another epoch refuses it, so no
// election goes unnoticed.
type fetch struct {
	partition client.Partition
	leader    client.Leader
	offset    int64
	// result has room for the one result.
	result chan fetchResult
}

type fetchOptions struct {
	partitionBytes int32
	maxWait        time.Duration
	isolation      sarama.IsolationLevel
}

// fetcher joins the fetches of many partitions into one request for each leader.
type fetcher struct {
	// ctx ends all queued fetches.
	ctx       context.Context
	client    *client.Client
	isolation sarama.IsolationLevel
	workers   sync.WaitGroup

	mu sync.Mutex
	// waiting has an entry for as long as the queue has a worker.
	waiting map[fetchQueue][]fetch
}

// fetchQueue keeps the partitions that are behind from waiting for a poll of those that have caught up.
type fetchQueue struct {
	addr     string
	caughtUp bool
}

func newFetcher(ctx context.Context, c *client.Client, isolation sarama.IsolationLevel) *fetcher {
	return &fetcher{ctx: ctx, client: c, isolation: isolation, waiting: map[fetchQueue][]fetch{}}
}

// enqueue adds a fetch to its leader's next request. caughtUp says that the partition is not known to have more records.
func (f *fetcher) enqueue(one fetch, caughtUp bool) <-chan fetchResult {
	queue := fetchQueue{one.leader.Addr, caughtUp}
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, working := f.waiting[queue]; !working {
		f.workers.Go(func() { f.work(queue) })
	}
	f.waiting[queue] = append(f.waiting[queue], one)
	return one.result
}

// fetchAlone makes a request for one partition, and waits for it. A broker gives only the first partition of a request
// a batch of any size, and reads remote storage for only one.
func (f *fetcher) fetchAlone(ctx context.Context, one fetch, maxWait time.Duration) <-chan fetchResult {
	f.send(ctx, one.leader.Addr, []fetch{one}, fetchOptions{partitionFetchBytes, maxWait, f.isolation})
	return one.result
}

// probe fetches the one batch at an offset, even from an open transaction.
func (f *fetcher) probe(ctx context.Context, one fetch, maxWait time.Duration) fetchResult {
	f.send(ctx, one.leader.Addr, []fetch{one}, fetchOptions{1, maxWait, sarama.ReadUncommitted})
	return <-one.result
}

// work makes requests until a queue is empty.
func (f *fetcher) work(queue fetchQueue) {
	for {
		if queue.caughtUp {
			time.Sleep(linger)
		}
		fetches := f.dequeue(queue)
		if len(fetches) == 0 {
			return
		}
		f.send(f.ctx, queue.addr, fetches, fetchOptions{partitionFetchBytes, pollWait, f.isolation})
	}
}

// dequeue takes a queue's fetches, or removes the queue if it has none. A request names a partition once, so an
// earlier fetch of the same one, which its reader has given up, is dropped.
func (f *fetcher) dequeue(queue fetchQueue) []fetch {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.waiting[queue]) == 0 {
		delete(f.waiting, queue)
		return nil
	}
	latest := map[client.Partition]fetch{}
	for _, one := range f.waiting[queue] {
		latest[one.partition] = one
	}
	f.waiting[queue] = nil
	return slices.Collect(maps.Values(latest))
}

// send makes one request, and gives each fetch its result.
func (f *fetcher) send(ctx context.Context, addr string, fetches []fetch, options fetchOptions) {
	var response *sarama.FetchResponse
	err := f.client.CallDelayed(ctx, addr, options.maxWait, func(b *sarama.Broker) (err error) {
		request := &sarama.FetchRequest{
			Version: 11, MaxWaitTime: int32(options.maxWait.Milliseconds()), MinBytes: 1, MaxBytes: requestFetchBytes,
			Isolation: options.isolation, SessionEpoch: -1,
		}
		for _, one := range fetches {
			request.AddBlock(one.partition.Topic, one.partition.Index, one.offset, options.partitionBytes, one.leader.Epoch)
		}
		response, err = b.Fetch(request)
		return err
	})
	if err == nil {
		err = client.ErrorOf(sarama.KError(response.ErrorCode))
	}
	for _, one := range fetches {
		result := fetchResult{next: one.offset, err: err}
		if err == nil {
			result = one.resultIn(response, options.isolation)
		}
		if result.err != nil {
			result.err = fmt.Errorf("leader %s: %w", addr, result.err)
		}
		one.result <- result
	}
}

func (one fetch) resultIn(response *sarama.FetchResponse, isolation sarama.IsolationLevel) fetchResult {
	block := response.GetBlock(one.partition.Topic, one.partition.Index)
	switch {
	case block != nil:
		return resultOf(block, one.offset, isolation)
	case response.ThrottleTime > 0: // sarama waits that out before the connection's next request
		return fetchResult{next: one.offset, end: unknown}
	}
	return fetchResult{next: one.offset, err: sarama.ErrIncompleteResponse}
}
