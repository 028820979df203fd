// Package hbase writes each event to a row of an HBase table.
package hbase

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/connectors/hbase/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Sink is the sink of type "hbase".
var Sink = pipeline.DefineSink[sink]("hbase", sample)

// refusalWait is how long a row that the server refuses is tried again, before it may be taken for the one at fault.
const refusalWait = 10 * time.Second

type sink struct {
	destination
	mapping
	keying

	client     *client.Client
	timestamps timestamps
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
		traits.OrderKey = s.orderKey
		traits.Arrival = pipeline.ArrivalOrder
	}
	return traits
}

// Write puts a row for each event of b.
func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	builder := newBuilder(s)
	defer builder.release()
	rows := make([]client.Row, b.Len())
	sendable := make([]*client.Row, 0, b.Len())
	replayed := pipeline.IsReplay(ctx)
	for e := range b.All() {
		row, err := builder.row(e)
		if err != nil {
			outcomes.Reject(e.Index(), err.Error())
			continue
		}
		if !s.byID() {
			row.Time = s.timestamps.of(e, replayed)
		}
		rows[e.Index()] = row
		sendable = append(sendable, &rows[e.Index()])
	}
	if len(sendable) > 0 {
		s.client.Put(ctx, sendable)
	}
	for i, row := range rows {
		if row.Err != nil {
			s.settle(&outcomes, i, row.Err)
		}
	}
	return outcomes.Err()
}

// settle gives its outcome to an event whose row was not stored.
func (s *sink) settle(outcomes *pipeline.Outcomes, i int, err error) {
	if errors.Is(err, client.ErrTooLarge) {
		outcomes.Reject(i, err.Error())
		return
	}
	err = fmt.Errorf("write to %s, family %q: %w", s.Table, s.ColumnFamily, err)
	switch {
	case errors.Is(err, client.ErrRefused):
		outcomes.Suspect(i, err, refusalWait)
	case errors.Is(err, client.ErrRegion), errors.Is(err, client.ErrEarlierFailed):
		outcomes.Postpone(i, err)
	default:
		outcomes.Retry(i, err)
	}
}

// orderKey returns an event's row key, or "" if it gives no row.
func (s *sink) orderKey(e pipeline.Event) string {
	builder := newBuilder(s)
	defer builder.release()
	row, _ := builder.row(e)
	return string(row.Key)
}
