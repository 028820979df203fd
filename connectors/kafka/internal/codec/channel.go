package codec

import (
	"fmt"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/flumeevent"
)

const (
	// channelIDHeader is the last header of a record that a channel wrote. Its name is the version of the format.
	channelIDHeader = "sluice_v1_id"
	// errorHeader says why an event is not all that its record should have given.
	errorHeader = "sluice_error"
)

var errTooManyHeaders = fmt.Errorf("an event holds at most %d headers, so the last of this record may be left out", pipeline.MaxHeaders)

// ForChannel returns the codec of a channel. It stores every header and the id, and adds nothing. A record's time is
// when it was put and not the event's own, by which the brokers could refuse it or delete it early.
func ForChannel(format string) *Codec {
	return &Codec{mapping: Mapping{Format: format, IDHeader: channelIDHeader}, lossless: true}
}

// restoreHeaders gives e the headers and the id that were stored with it. problem is why its body could not be
// unwrapped. A channel cannot make a dead letter of what it reads, so the problem only becomes a header.
func (c *Codec) restoreHeaders(e pipeline.Event, m *sarama.ConsumerMessage, wrapped flumeevent.Event, problem error) {
	headers := m.Headers
	foreign := true // another program wrote the record
	if last := len(headers) - 1; last >= 0 && c.isIDHeader(headers[last].Key) {
		if id, err := pipeline.ParseID(headers[last].Value); err == nil {
			e.SetID(id)
			headers = headers[:last]
			foreign = false
		}
	}
	if foreign && problem == nil && tooManyHeaders(headers, wrapped) {
		problem = errTooManyHeaders
	}

	// These come first, so that no number of other headers can push them out.
	if problem != nil {
		e.SetHeader(errorHeader, []byte(problem.Error()))
	}
	if m.Key != nil {
		e.SetHeader(KeyHeader, m.Key)
	}
	if foreign && !m.Timestamp.IsZero() {
		setNumber(e, TimestampHeader, m.Timestamp.UnixMilli())
	}
	for _, h := range headers {
		e.SetHeader(string(h.Key), h.Value)
	}
	for name, value := range wrapped.Headers() {
		e.SetHeader(string(name), value)
	}
}

// tooManyHeaders reports whether a record's headers leave an event no room for its key and time.
func tooManyHeaders(headers []*sarama.RecordHeader, wrapped flumeevent.Event) bool {
	count := len(headers) + 2
	for range wrapped.Headers() {
		count++
	}
	return count > pipeline.MaxHeaders
}
