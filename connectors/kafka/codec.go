package kafka

import (
	"strconv"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/internal/flumeevent"
	"github.com/sluice-stream/sluice/pipeline"
)

// The headers that stand for a record's own fields.
const (
	topicHeader     = "topic"
	partitionHeader = "partition"
	offsetHeader    = "offset"
	timestampHeader = "timestamp"
	keyHeader       = "key"
)

const formatFlumeAvro = "flume_avro"

// codec holds the keys that say how events and records map to each other.
type codec struct {
	Format   string `toml:"format" default:"plain" enum:"plain,flume_avro"`
	IDHeader string `toml:"id_header"`
	// RecordHeaders, unless it is nil, holds the only headers that cross: the record's name for each of the event's.
	RecordHeaders map[string]string `toml:"record_headers"`

	// topicAs, if set, replaces topicHeader at a source. Empty is none.
	topicAs *string
	// timeFrom names the header that gives a record's time, if any does.
	timeFrom string

	// verbatim makes an event come out of its record as it went in; see [verbatimCodec].
	verbatim bool
}

func (c *codec) check() error {
	switch c.IDHeader {
	case topicHeader, partitionHeader, offsetHeader, timestampHeader, keyHeader:
		return pipeline.KeyErrorf("id_header", `%q stands for a field of the record; choose another name, such as "sluice_id"`, c.IDHeader)
	}
	return nil
}

func nameOr(name *string, usual string) string {
	if name == nil {
		return usual
	}
	return *name
}

func (c *codec) carriesID(name []byte) bool { return c.IDHeader != "" && string(name) == c.IDHeader }

// omits reports whether a header is left out of a record, as it only says where the event was read.
func (c *codec) omits(name []byte) bool {
	if c.verbatim {
		return false
	}
	switch string(name) {
	case topicHeader, partitionHeader, offsetHeader:
		return true
	}
	return c.carriesID(name)
}

// newBatch returns a batch for the records of one partition.
func (c *codec) newBatch(p partition) *pipeline.Batch {
	b := pipeline.NewBatch()
	if c.verbatim {
		return b
	}
	var digits [20]byte
	if name := nameOr(c.topicAs, topicHeader); name != "" {
		b.Share(name, []byte(p.topic))
	}
	b.Share(partitionHeader, strconv.AppendInt(digits[:0], int64(p.index), 10))
	return b
}

// decode adds a record to a batch from newBatch. The event has this id, unless the record carries one.
func (c *codec) decode(b *pipeline.Batch, m *sarama.ConsumerMessage, id pipeline.ID) {
	var wrapped flumeevent.Event
	var err error
	body := m.Value
	if c.Format == formatFlumeAvro && body != nil {
		if wrapped, err = flumeevent.Parse(body); err == nil {
			body = wrapped.Body
		}
	}
	e := b.Add(body)
	e.SetID(id)
	if c.verbatim {
		c.restore(e, m, wrapped, err)
		return
	}
	for _, h := range m.Headers {
		if c.RecordHeaders == nil || c.carriesID(h.Key) {
			c.adopt(e, h.Key, h.Value)
		}
		for name, inRecord := range c.RecordHeaders {
			if inRecord == string(h.Key) {
				e.SetHeader(name, h.Value)
			}
		}
	}
	var digits [20]byte
	e.SetHeader(offsetHeader, strconv.AppendInt(digits[:0], m.Offset, 10))
	if !m.Timestamp.IsZero() && e.Header(timestampHeader) == nil {
		e.SetHeader(timestampHeader, strconv.AppendInt(digits[:0], m.Timestamp.UnixMilli(), 10))
	}
	for name, value := range wrapped.Headers() {
		c.adopt(e, name, value)
	}
	if m.Key != nil {
		e.SetHeader(keyHeader, m.Key)
	}
	if err != nil {
		e.Fail(err.Error())
	}
}

// adopt gives e a header that came with its record.
func (c *codec) adopt(e pipeline.Event, name, value []byte) {
	if c.carriesID(name) {
		if id, err := pipeline.ParseID(value); err == nil {
			e.SetID(id)
			return
		}
	} else if c.omits(name) {
		return
	}
	e.SetHeader(string(name), value)
}
