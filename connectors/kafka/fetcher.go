package kafka

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

const (
	partitionFetchBytes = 1 << 20
	fetchBytes          = 50 << 20
	// pollWait is how long a broker holds a fetch when it has no records. A partition that joins in waits that out.
	pollWait = 100 * time.Millisecond
	// remoteWait is how long it may hold a fetch of records that it is known to have, but not at hand.
	remoteWait = 10 * time.Second
	// linger lets the partitions of one poll join the next.
	linger = 2 * time.Millisecond
)

// fetch asks a leader for a partition's records from an offset on. A leader with another epoch refuses it, so no
// election goes unnoticed.
type fetch struct {
	partition
	leader leader
	offset int64
	answer chan fetched
}

type fetchLimits struct {
	bytes     int32 // for each partition
	wait      time.Duration
	isolation sarama.IsolationLevel
}

// fetcher joins the fetches of many partitions into one request for each leader.
type fetcher struct {
	client *client
	// life ends all fetches.
	life    context.Context
	workers sync.WaitGroup

	mu sync.Mutex
	// waiting has an entry for as long as the queue has a worker.
	waiting map[fetchQueue][]fetch
}

// fetchQueue keeps the partitions that are behind from waiting for a poll of those that have caught up.
type fetchQueue struct {
	addr string
	poll bool
}

// start returns where the answer will come. poll says that the partition is not known to have more records.
func (f *fetcher) start(p partition, l leader, offset int64, poll bool) <-chan fetched {
	one := fetch{p, l, offset, make(chan fetched, 1)}
	queue := fetchQueue{l.addr, poll}
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, working := f.waiting[queue]; !working {
		f.workers.Go(func() { f.work(queue) })
	}
	f.waiting[queue] = append(f.waiting[queue], one)
	return one.answer
}

// alone fetches for one partition. A broker gives only the first partition of a request a batch of any size, and reads
// remote storage for only one.
func (f *fetcher) alone(ctx context.Context, p partition, l leader, offset int64, wait time.Duration) <-chan fetched {
	one := fetch{p, l, offset, make(chan fetched, 1)}
	f.send(ctx, l.addr, []fetch{one}, fetchLimits{partitionFetchBytes, wait, f.client.isolation})
	return one.answer
}

// probe fetches the one batch at an offset, even from an open transaction.
func (f *fetcher) probe(ctx context.Context, p partition, l leader, offset int64, wait time.Duration) fetched {
	one := fetch{p, l, offset, make(chan fetched, 1)}
	f.send(ctx, l.addr, []fetch{one}, fetchLimits{1, wait, sarama.ReadUncommitted})
	return <-one.answer
}

func (f *fetcher) work(queue fetchQueue) {
	for {
		if queue.poll {
			time.Sleep(linger)
		}
		fetches := f.next(queue)
		if fetches == nil {
			return
		}
		f.send(f.life, queue.addr, fetches, fetchLimits{partitionFetchBytes, pollWait, f.client.isolation})
	}
}

// next takes a queue's fetches, or ends the queue. A request names a partition once, so an earlier fetch of the same
// one, which its reader has given up, is dropped.
func (f *fetcher) next(queue fetchQueue) (fetches []fetch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	latest := map[partition]fetch{}
	for _, one := range f.waiting[queue] {
		latest[one.partition] = one
	}
	for _, one := range latest {
		fetches = append(fetches, one)
	}
	f.waiting[queue] = nil
	if fetches == nil {
		delete(f.waiting, queue)
	}
	return fetches
}

func (f *fetcher) send(ctx context.Context, addr string, fetches []fetch, limits fetchLimits) {
	var response *sarama.FetchResponse
	err := f.client.callHeld(ctx, addr, limits.wait, func(b *sarama.Broker) (err error) {
		request := &sarama.FetchRequest{
			Version: 11, MaxWaitTime: int32(limits.wait.Milliseconds()), MinBytes: 1, MaxBytes: fetchBytes,
			Isolation: limits.isolation, SessionEpoch: -1,
		}
		for _, one := range fetches {
			request.AddBlock(one.topic, one.index, one.offset, limits.bytes, one.leader.epoch)
		}
		response, err = b.Fetch(request)
		return err
	})
	if err == nil {
		err = failure(sarama.KError(response.ErrorCode))
	}
	for _, one := range fetches {
		answer := fetched{next: one.offset, err: err}
		if err == nil {
			answer = one.answerIn(response, limits.isolation)
		}
		if answer.err != nil {
			answer.err = fmt.Errorf("leader %s: %w", addr, answer.err)
		}
		one.answer <- answer
	}
}

func (one fetch) answerIn(response *sarama.FetchResponse, isolation sarama.IsolationLevel) fetched {
	block := response.GetBlock(one.topic, one.index)
	switch {
	case block != nil:
		return unpack(block, one.offset, isolation)
	case response.ThrottleTime > 0: // sarama waits that out before the connection's next request
		return fetched{next: one.offset, end: unknown}
	}
	return fetched{next: one.offset, err: sarama.ErrIncompleteResponse}
}
