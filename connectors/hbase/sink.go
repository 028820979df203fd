// Package hbase writes each event to a row of an HBase table.
package hbase

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/connectors/hbase/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Sink is the sink of type "hbase".
var Sink = pipeline.DefineSink[sink]("hbase", sample)

type sink struct {
	destination
	mapping
	keying

	client *client.Client
}

func (s *sink) Check(pipeline.Env) error {
	return errors.Join(s.destination.check(), s.mapping.check(), s.keying.check(&s.mapping))
}

func (s *sink) Open(context.Context, pipeline.Env) error {
	s.client = client.New(s.config)
	return nil
}

func (s *sink) Close() error { return s.client.Close() }

func (s *sink) Traits() pipeline.SinkTraits {
	traits := pipeline.SinkTraits{
		Batch:      pipeline.Size{Events: 2000, Bytes: 4 << 20},
		Parallel:   4,
		Idempotent: !s.timed(),
		Repeats:    s.describeRepeats(),
	}
	if !s.byID() {
		traits.Parallel = 1 // batches may change the same row
	}
	return traits
}

// Write puts a row for each event of b.
func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	builder := newBuilder(s)
	defer builder.release()
	rows, sendable := make([]client.Row, b.Len()), make([]*client.Row, 0, b.Len())
	for e := range b.All() {
		var err error
		if rows[e.Index()], err = builder.row(e); err != nil {
			outcomes.Reject(e.Index(), err.Error())
		} else {
			sendable = append(sendable, &rows[e.Index()])
		}
	}
	if len(sendable) > 0 {
		s.client.Put(ctx, sendable)
	}
	for i, row := range rows {
		switch {
		case row.Err == nil:
		case errors.Is(row.Err, client.ErrTooLarge):
			outcomes.Reject(i, row.Err.Error())
		case outcomes.Cause == nil:
			outcomes.Retry(i, fmt.Errorf("write to %s, family %q: %w", s.Table, s.ColumnFamily, row.Err))
		default:
			outcomes.Retry(i, outcomes.Cause)
		}
	}
	return outcomes.Err()
}
