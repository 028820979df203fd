package kafka

import (
	"context"
	_ "embed"
	"errors"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sink.toml
var sinkSample string

// Sink writes events to a topic.
var Sink = pipeline.DefineSink[sink]("kafka", sinkSample)

type sink struct {
	cluster
	codec
	placement
	packing
	TimestampHeader string `toml:"timestamp_header"`

	producer producer
}

// placement holds the keys that say where an event goes.
type placement struct {
	Topic template.Template `toml:"topic,required"`
	template.Clock
	TopicHeader     string `toml:"topic_header"`
	Partition       *int32 `toml:"partition" min:"0"`
	PartitionHeader string `toml:"partition_header"`
}

func (p *placement) check() error {
	// Every event gets what the template's own text gives, so a sample event shows a mistake in that.
	b := pipeline.NewBatch()
	defer b.Release()
	sample := b.Add(nil)
	for _, name := range append(p.Topic.Headers(), timestampHeader) {
		sample.SetHeader(name, []byte("0"))
	}
	if name, err := p.Topic.Expander(p.Clock).Append(nil, sample); err != nil || !legalTopic(name) {
		return pipeline.KeyErrorf("topic", "%q cannot name a topic: %s", p.Topic, topicRule)
	}
	return nil
}

func (s *sink) Check(pipeline.Env) error {
	s.timeFrom = s.TimestampHeader
	return errors.Join(s.cluster.check(), s.codec.check(), s.placement.check())
}

func (s *sink) Open(context.Context, pipeline.Env) error {
	s.producer = producer{cluster: &s.cluster, codec: &s.codec, placement: &s.placement, packing: &s.packing, postpones: true}
	return nil
}

func (s *sink) Traits() pipeline.SinkTraits { return pipeline.SinkTraits{OrderKey: s.orderKey} }

func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error { return s.producer.write(ctx, b) }

func (s *sink) Close() error {
	s.producer.disconnect()
	return nil
}
