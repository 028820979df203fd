package codec

import (
	"math"
	"strconv"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/flumeevent"
)

// maxMillis is the latest time that sarama can encode.
const maxMillis = math.MaxInt64 / int64(time.Millisecond)

// Upper bounds of what Kafka's encoding adds.
const (
	recordOverhead = 36
	headerOverhead = 10
)

// Record is an encoded event. It points into the event's batch and into an [Arena].
type Record struct {
	sarama.Record
	// Millis is the record's time, and HasEventTime says whether that came from the event.
	Millis       int64
	HasEventTime bool
	// Size is an upper bound of the record's size in a request.
	Size int
}

// Arena holds what the records of one batch need beyond the batch's own bytes, so that no record allocates. What it
// has handed out stays valid when its slices grow. The zero value is ready for use.
type Arena struct {
	bytes    []byte
	headers  []sarama.RecordHeader
	pointers []*sarama.RecordHeader
}

// Reset reuses the arena's memory. The records that point into it must not be used afterwards.
func (a *Arena) Reset() {
	clear(a.headers)
	a.bytes = a.bytes[:0]
	a.headers = a.headers[:0]
	a.pointers = a.pointers[:0]
}

func (a *Arena) addHeader(r *Record, name, value []byte) {
	a.headers = append(a.headers, sarama.RecordHeader{Key: name, Value: value})
	a.pointers = append(a.pointers, &a.headers[len(a.headers)-1])
	r.Size += headerOverhead + len(name) + len(value)
}

// Encode fills r from e. nowMillis is the record's time, unless the event gives one.
func (c *Codec) Encode(r *Record, e pipeline.Event, nowMillis int64, a *Arena) {
	*r = Record{Millis: nowMillis}
	r.Value = e.Body()
	wrap := c.mapping.Format == formatFlumeAvro && r.Value != nil
	if wrap {
		start := len(a.bytes)
		a.bytes = flumeevent.Append(a.bytes, e, c.omits)
		r.Value = a.bytes[start:]
	}
	firstHeader := len(a.pointers)
	for name, value := range e.Headers() {
		if inRecord, listed := c.mapping.RecordHeaders[string(name)]; listed {
			start := len(a.bytes)
			a.bytes = append(a.bytes, inRecord...)
			a.addHeader(r, a.bytes[start:], value)
		}
		if string(name) == KeyHeader {
			r.Key = value
			continue
		}
		if c.timeFrom != "" && string(name) == c.timeFrom {
			r.setTime(value)
			if r.HasEventTime {
				continue
			}
		}
		if !wrap && c.mapping.RecordHeaders == nil && !c.omits(name) {
			a.addHeader(r, name, value)
		}
	}
	if c.mapping.IDHeader != "" {
		nameStart := len(a.bytes)
		a.bytes = append(a.bytes, c.mapping.IDHeader...)
		valueStart := len(a.bytes)
		a.bytes = e.ID().Append(a.bytes)
		a.addHeader(r, a.bytes[nameStart:valueStart], a.bytes[valueStart:])
	}
	r.Headers = a.pointers[firstHeader:]
	r.Size += recordOverhead + len(r.Key) + len(r.Value)
}

// setTime does nothing unless text is a time that a record can have.
func (r *Record) setTime(text []byte) {
	millis, err := strconv.ParseInt(string(text), 10, 64)
	if err == nil && millis >= 0 && millis <= maxMillis {
		r.Millis = millis
		r.HasEventTime = true
	}
}
