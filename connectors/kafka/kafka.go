// Package kafka reads events from Kafka topics, writes events to them, and uses one as a channel.
//
// The work is done by the packages in internal. The source runs a consumer, the sink holds a producer, and the channel
// has both. Consumer and producer reach the brokers through a client, and map between events and records through a codec.
package kafka

import (
	_ "embed"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/channel"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

var (
	//go:embed source.toml
	sourceSample string
	//go:embed sink.toml
	sinkSample string
	//go:embed channel.toml
	channelSample string
)

// Source reads topics as a member of a consumer group.
var Source = pipeline.DefineSource[source]("kafka", sourceSample)

// Sink writes events to a topic.
var Sink = pipeline.DefineSink[sink]("kafka", sinkSample)

// Channel keeps events in a topic, which other agents and programs may fill and drain too.
var Channel = transaction.DefineChannel[channel.Channel]("kafka", channelSample)
