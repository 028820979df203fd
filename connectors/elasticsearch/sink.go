// Package elasticsearch writes events to Elasticsearch or OpenSearch, in bulk requests.
package elasticsearch

import (
	"context"
	_ "embed"
	"errors"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/bisect"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Sink is the sink of type "elasticsearch".
var Sink = pipeline.DefineSink[sink]("elasticsearch", sample)

type sink struct {
	cluster
	documents
	addressing
	templating
	RequestBytes     pipeline.Bytes `toml:"request_bytes" default:"5MiB" min:"1KiB" max:"1GiB"`
	MaxWait          time.Duration  `toml:"max_wait" default:"1m" min:"1ms"`
	RolloverLookback int            `toml:"rollover_lookback" default:"10" min:"0" max:"15"`

	// requestLimit starts at RequestBytes, and falls when the server proves to take less.
	requestLimit atomic.Int64
	// addTimestamp starts as the keys say, and is set once a target is known to be a data stream, which needs @timestamp.
	addTimestamp atomic.Bool
	// newest is the highest stamp of arrival that may have been sent.
	newest       atomic.Int64
	doubtful     bisect.Streak
	generations  generations
	installation installation

	env                                            pipeline.Env
	repeats, replaced, removedCopies, failureStore *atomic.Int64
	invalidJSON, invalidTimes                      *atomic.Int64
}

func (s *sink) Check(pipeline.Env) error {
	return errors.Join(s.cluster.check(), s.documents.check(), s.addressing.check(), s.checkTemplate())
}

func (s *sink) Open(_ context.Context, env pipeline.Env) error {
	s.requestLimit.Store(int64(s.RequestBytes))
	s.addTimestamp.Store(s.startsWithTimestamps())
	s.newest.Store(time.Now().UnixNano())
	s.env = env
	s.repeats = env.Metrics.Counter("repeats")
	s.replaced = env.Metrics.Counter("replaced")
	s.removedCopies = env.Metrics.Counter("removed_copies")
	s.failureStore = env.Metrics.Counter("failure_store")
	s.invalidJSON = env.Metrics.Counter("invalid_json")
	s.invalidTimes = env.Metrics.Counter("invalid_times")
	s.connect(env)
	return nil
}

// startsWithTimestamps reports whether the keys alone ask for a @timestamp in each document.
func (s *sink) startsWithTimestamps() bool { return s.AddTimestamp || s.DataStream }

func (s *sink) Traits() pipeline.SinkTraits {
	traits := pipeline.SinkTraits{
		Batch:      pipeline.Size{Events: 5000, Bytes: 4 << 20},
		Parallel:   4,
		Idempotent: s.idempotent(),
		Repeats:    s.describeRepeats(),
	}
	if s.Index.Timed() || s.AddTimestamp || s.DataStream {
		traits.Arrival = pipeline.ArrivalTime
	}
	if s.ordered() {
		traits.Parallel = 1
		traits.OrderKey = s.orderKey
	}
	if s.changes() && !s.ownVersions() {
		traits.Arrival = pipeline.ArrivalOrder
	}
	return traits
}

// Write sends b in as few requests as their size limit and the order of changes allow, one after another.
func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error {
	if err := s.ensureTemplate(ctx); err != nil {
		return err
	}
	w, err := s.newWrite(ctx, b)
	if err != nil {
		return err
	}
	defer w.bulk.release()
	for e := range b.All() {
		if err := w.bulk.add(e); err != nil {
			w.outcomes.Reject(e.Index(), err.Error())
		}
	}
	items := w.bulk.items
	if s.changes() {
		items = w.dropStale(items)
	}
	if s.ordered() {
		planRounds(items)
	}
	w.sendAll(items)
	w.sendAll(w.mergeRepeats())
	w.sendAll(w.recordChanges())
	w.reportFailureStore()
	w.reportFlaws()
	return w.outcomes.Err()
}

// nextRequest counts the leading items that belong to one round and fit limit. A larger item goes alone.
func nextRequest(items []item, limit int) int {
	size := items[0].size()
	for n := 1; n < len(items); n++ {
		size += items[n].size()
		if size > limit || items[n].round != items[0].round {
			return n
		}
	}
	return len(items)
}
