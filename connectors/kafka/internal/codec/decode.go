package codec

import (
	"strconv"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/flumeevent"
)

// NewBatch returns a batch for the records of one partition.
func (c *Codec) NewBatch(topic string, partition int32) *pipeline.Batch {
	b := pipeline.NewBatch()
	if c.lossless {
		return b
	}
	if c.topicTo != "" {
		b.Share(c.topicTo, []byte(topic))
	}
	var digits [20]byte
	b.Share(partitionHeader, strconv.AppendInt(digits[:0], int64(partition), 10))
	return b
}

// Decode adds a record to a batch from [Codec.NewBatch]. The event has this id, unless the record carries one.
func (c *Codec) Decode(b *pipeline.Batch, m *sarama.ConsumerMessage, id pipeline.ID) {
	var wrapped flumeevent.Event
	var err error
	body := m.Value
	if c.mapping.Format == formatFlumeAvro && body != nil {
		wrapped, err = flumeevent.Parse(body)
		if err == nil {
			body = wrapped.Body
		}
	}
	e := b.Add(body)
	e.SetID(id)
	if c.lossless {
		c.restoreHeaders(e, m, wrapped, err)
		return
	}
	for _, h := range m.Headers {
		if c.mapping.RecordHeaders == nil || c.isIDHeader(h.Key) {
			c.copyHeader(e, h.Key, h.Value)
		}
		for name, inRecord := range c.mapping.RecordHeaders {
			if inRecord == string(h.Key) {
				e.SetHeader(name, h.Value)
			}
		}
	}
	setNumber(e, offsetHeader, m.Offset)
	if !m.Timestamp.IsZero() && e.Header(TimestampHeader) == nil {
		setNumber(e, TimestampHeader, m.Timestamp.UnixMilli())
	}
	for name, value := range wrapped.Headers() {
		c.copyHeader(e, name, value)
	}
	if m.Key != nil {
		e.SetHeader(KeyHeader, m.Key)
	}
	if err != nil {
		e.Fail(err.Error())
	}
}

// copyHeader gives e a header that came with its record, or the id that the header holds.
func (c *Codec) copyHeader(e pipeline.Event, name, value []byte) {
	if c.isIDHeader(name) {
		if id, err := pipeline.ParseID(value); err == nil {
			e.SetID(id)
			return
		}
	} else if c.omits(name) {
		return
	}
	e.SetHeader(string(name), value)
}

func setNumber(e pipeline.Event, header string, n int64) {
	var digits [20]byte
	e.SetHeader(header, strconv.AppendInt(digits[:0], n, 10))
}
