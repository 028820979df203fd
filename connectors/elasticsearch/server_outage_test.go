//go:build integration

package elasticsearch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// Logs go four batches at a time, and changes one at a time, while the server stops and later crashes.
func testOutages(t *testing.T, es server) {
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	var writers sync.WaitGroup
	defer writers.Wait()
	defer cancel()

	logs, users := open(t, es.URL, "outage-logs"), open(t, es.URL, "outage-users", keyed)
	lines, latest := numbered(9600), map[string]string{}
	var changes []event
	for i, line := range lines[:2400] {
		body, key := line[0], strconv.Itoa(i*i%97)
		if latest[key] = body; i%5 == 0 {
			body = tombstone
			delete(latest, key)
		}
		changes = append(changes, event{body, "key", key})
	}

	for half, end := range []func() error{es.Stop, es.Kill} {
		var flowing, refused sync.WaitGroup
		ended := make(chan struct{})
		stream := func(s *sink, events []event) {
			flowing.Add(1)
			refused.Add(1)
			writers.Go(func() {
				flows, meetsOutage := sync.OnceFunc(flowing.Done), sync.OnceFunc(refused.Done)
				defer flows()
				defer meetsOutage()
				batches := slices.Collect(slices.Chunk(events, 10))
				for i, batch := range batches {
					if i == len(batches)-1 { // however fast the server is, the stream outlasts it
						<-ended
					}
					if err := deliver(ctx, s, batchOf(batch...), meetsOutage); err != nil {
						t.Error(err)
						return
					}
					flows()
				}
			})
		}
		for part := range slices.Chunk(lines[half*4800:][:4800], 1200) {
			stream(logs, part)
		}
		stream(users, changes[half*1200:][:1200])

		flowing.Wait()
		err := end()
		close(ended)
		must(t, err)
		refused.Wait()
		must(t, es.Start(ctx))
		writers.Wait()
	}
	es.wantDocuments(t, "outage-logs", bodies(lines)...)
	es.wantDocuments(t, "outage-users", slices.Collect(maps.Values(latest))...)
}

// deliver retries as the agent does.
func deliver(ctx context.Context, s *sink, b *pipeline.Batch, refused func()) error {
	backoff := pipeline.Backoff{Max: time.Second}
	for {
		err := s.Write(ctx, b)
		outcomes, ok := errors.AsType[*pipeline.Outcomes](err)
		if !ok {
			return err
		}
		refused()
		if len(outcomes.Rejected) > 0 || backoff.Wait(ctx) != nil {
			return fmt.Errorf("%w: %v", err, outcomes.Rejected)
		}
		b = pendingOf(b, *outcomes)
	}
}
