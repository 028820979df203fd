// Package elasticsearch writes events to Elasticsearch or OpenSearch, in bulk requests.
package elasticsearch

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"sync/atomic"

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
	RequestBytes pipeline.Bytes `toml:"request_bytes" default:"5MiB" min:"1KiB" max:"1GiB"`

	// requestLimit starts at RequestBytes, and falls when the server proves to take less.
	requestLimit atomic.Int64
	// stamping is set once a target is known to be a data stream, which needs @timestamp.
	stamping atomic.Bool
	repeats  *atomic.Int64
}

func (s *sink) Check(pipeline.Env) error {
	return errors.Join(s.cluster.check(), s.documents.check(), s.addressing.check())
}

func (s *sink) Open(_ context.Context, env pipeline.Env) error {
	s.requestLimit.Store(int64(s.RequestBytes))
	s.stamping.Store(s.DataStream)
	s.repeats = env.Metrics.Counter("repeats")
	s.connect(env)
	return nil
}

func (s *sink) Traits() pipeline.SinkTraits {
	traits := pipeline.SinkTraits{
		Batch:      pipeline.Size{Events: 5000, Bytes: 4 << 20},
		Parallel:   4,
		Idempotent: s.idempotent(),
		Repeats:    s.describeRepeats(),
	}
	if s.ordered() {
		traits.Parallel = 1
	}
	return traits
}

// Write sends b in as few requests as their size limit and the order of changes allow, one after another.
func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error {
	w := write{sink: s, bulk: newBulk(s, s.stamping.Load())}
	defer w.bulk.release()
	for e := range b.All() {
		if err := w.bulk.add(e); err != nil {
			w.outcomes.Reject(e.Index(), err.Error())
		}
	}
	items := w.bulk.items
	if s.ordered() {
		planRounds(items)
	}
	for len(items) > 0 {
		n := nextRequest(items, int(s.requestLimit.Load()))
		w.send(ctx, items[:n])
		items = items[n:]
	}
	return w.outcomes.Err()
}

// nextRequest counts the leading items that belong to one round and fit limit. A larger item goes alone.
func nextRequest(items []item, limit int) int {
	size := items[0].size()
	n := slices.IndexFunc(items[1:], func(it item) bool {
		size += it.size()
		return size > limit || it.round != items[0].round
	})
	if n < 0 {
		return len(items)
	}
	return 1 + n
}
