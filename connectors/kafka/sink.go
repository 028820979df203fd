package kafka

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/producer"
	"github.com/sluice-stream/sluice/pipeline"
)

type sink struct {
	client.Cluster
	codec.Mapping
	producer.Routing
	producer.Compression
	TimestampHeader string `toml:"timestamp_header"`

	producer *producer.Producer
}

func (s *sink) Check(pipeline.Env) error {
	return errors.Join(s.Cluster.Check(), s.Mapping.Check(), s.Routing.Check())
}

func (s *sink) Traits() pipeline.SinkTraits { return pipeline.SinkTraits{OrderKey: s.OrderKey} }

func (s *sink) Open(context.Context, pipeline.Env) error {
	s.producer = producer.New(producer.Config{
		Cluster:     &s.Cluster,
		Codec:       codec.ForSink(s.Mapping, s.TimestampHeader),
		Routing:     s.Routing,
		Compression: s.Compression,
		Postpone:    true,
	})
	return nil
}

func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error { return s.producer.Write(ctx, b) }

func (s *sink) Close() error {
	s.producer.Close()
	return nil
}
