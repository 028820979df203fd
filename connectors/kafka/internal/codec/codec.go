// Package codec turns events into Kafka records and records into events. It decides what becomes of the body, the
// headers, the key, the time and the event's id. It makes no requests and starts no goroutines.
package codec

import (
	"github.com/sluice-stream/sluice/pipeline"
)

// The headers of an event that stand for a record's own fields.
const (
	KeyHeader       = "key"
	TimestampHeader = "timestamp"
	topicHeader     = "topic"
	partitionHeader = "partition"
	offsetHeader    = "offset"
)

const formatFlumeAvro = "flume_avro"

// Mapping holds the config keys that say how the events of a source or a sink map to records.
type Mapping struct {
	Format   string `toml:"format" default:"plain" enum:"plain,flume_avro"`
	IDHeader string `toml:"id_header"`
	// RecordHeaders, unless it is nil, lists the only headers to copy. It maps the event's name to the record's.
	RecordHeaders map[string]string `toml:"record_headers"`
}

// Check reports a mistake in the keys.
func (m *Mapping) Check() error {
	switch m.IDHeader {
	case topicHeader, partitionHeader, offsetHeader, TimestampHeader, KeyHeader:
		return pipeline.KeyErrorf("id_header", `%q stands for a field of the record; choose another name, such as "sluice_id"`, m.IDHeader)
	}
	return nil
}

// Codec encodes events and decodes records. It never changes, so it is safe for concurrent use.
type Codec struct {
	mapping Mapping
	// topicTo names the header that gets a record's topic, if any does.
	topicTo string
	// timeFrom names the header that gives a record's time, if any does.
	timeFrom string
	// lossless makes an event come out of its record as it went in; see [ForChannel].
	lossless bool
}

// ForSource returns the codec of a source. topicTo names the header that gets a record's topic: nil means "topic",
// and an empty name means none.
func ForSource(mapping Mapping, topicTo *string) *Codec {
	c := &Codec{mapping: mapping, topicTo: topicHeader}
	if topicTo != nil {
		c.topicTo = *topicTo
	}
	return c
}

// ForSink returns the codec of a sink. timeFrom, unless it is empty, names the header that gives a record's time.
func ForSink(mapping Mapping, timeFrom string) *Codec {
	return &Codec{mapping: mapping, timeFrom: timeFrom}
}

func (c *Codec) isIDHeader(name []byte) bool {
	return c.mapping.IDHeader != "" && string(name) == c.mapping.IDHeader
}

// omits reports whether a header is not copied between an event and a record, as it only says where one was read.
func (c *Codec) omits(name []byte) bool {
	if c.lossless {
		return false
	}
	switch string(name) {
	case topicHeader, partitionHeader, offsetHeader:
		return true
	}
	return c.isIDHeader(name)
}
