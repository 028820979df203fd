package kafka

import (
	"math"
	"strconv"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/internal/flumeevent"
	"github.com/sluice-stream/sluice/pipeline"
)

// maxMillis is the latest time that sarama can encode.
const maxMillis = math.MaxInt64 / int64(time.Millisecond)

// record is an event on its way to a partition. It points into the event's batch.
type record struct {
	sarama.Record
	event pipeline.Event
	// millis is its time, and timed says whether that is the event's own.
	millis int64
	timed  bool
	// size is an upper bound of its encoded size.
	size int

	// topic and lane are where the latest attempt sent it, as far as it came.
	topic *topic
	lane  *lane

	// What became of it. cause says why a record that is neither delivered nor rejected has to wait.
	delivered bool
	rejected  string
	cause     error
}

func (r *record) pending() bool { return !r.delivered && r.rejected == "" }

// Upper bounds of what Kafka's encoding adds.
const (
	recordOverhead = 36
	headerOverhead = 10
)

// arena holds what the records of one batch need beyond the batch's own bytes. What it has handed out stays valid
// when its slices grow.
type arena struct {
	bytes    []byte
	headers  []sarama.RecordHeader
	pointers []*sarama.RecordHeader
}

func (a *arena) reset() {
	clear(a.headers)
	a.bytes, a.headers, a.pointers = a.bytes[:0], a.headers[:0], a.pointers[:0]
}

func (a *arena) addHeader(r *record, name, value []byte) {
	a.headers = append(a.headers, sarama.RecordHeader{Key: name, Value: value})
	a.pointers = append(a.pointers, &a.headers[len(a.headers)-1])
	r.size += headerOverhead + len(name) + len(value)
}

// encode fills r from e. now is the time of an event that has none.
func (c *codec) encode(r *record, e pipeline.Event, now int64, a *arena) {
	*r = record{event: e, millis: now}
	r.Value = e.Body()
	wrap := c.Format == formatFlumeAvro && r.Value != nil
	if wrap {
		start := len(a.bytes)
		a.bytes = flumeevent.Append(a.bytes, e, c.omits)
		r.Value = a.bytes[start:]
	}
	first := len(a.pointers)
	for name, value := range e.Headers() {
		if inRecord, listed := c.RecordHeaders[string(name)]; listed {
			start := len(a.bytes)
			a.bytes = append(a.bytes, inRecord...)
			a.addHeader(r, a.bytes[start:], value)
		}
		switch {
		case string(name) == keyHeader:
			r.Key = value
		case c.timeFrom != "" && string(name) == c.timeFrom && r.setTime(value):
		case !wrap && c.RecordHeaders == nil && !c.omits(name):
			a.addHeader(r, name, value)
		}
	}
	if c.IDHeader != "" {
		start, middle := len(a.bytes), len(a.bytes)+len(c.IDHeader)
		a.bytes = e.ID().Append(append(a.bytes, c.IDHeader...))
		a.addHeader(r, a.bytes[start:middle], a.bytes[middle:])
	}
	r.Headers = a.pointers[first:]
	r.size += recordOverhead + len(r.Key) + len(r.Value)
}

// setTime reports whether text is a time that a record can have.
func (r *record) setTime(text []byte) bool {
	if millis, err := strconv.ParseInt(string(text), 10, 64); err == nil && millis >= 0 && millis <= maxMillis {
		r.millis, r.timed = millis, true
	}
	return r.timed
}
