package kafka

import (
	"fmt"
	"strconv"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/internal/flumeevent"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// channelIDHeader is the last header of a record that a channel wrote. Its name is the version of the format.
	channelIDHeader = "sluice_v1_id"
	// errorHeader says why an event is not all that its record should have given.
	errorHeader = "sluice_error"
)

var errCrowded = fmt.Errorf("an event holds at most %d headers, so the last of this record may be left out", pipeline.MaxHeaders)

// verbatimCodec returns a channel's codec. It stores every header and the id, and adds nothing. A record's time is
// when it was put and not the event's own, by which the brokers could refuse it or delete it early.
func verbatimCodec(format string) *codec {
	return &codec{Format: format, IDHeader: channelIDHeader, verbatim: true}
}

// restore gives e the headers and the id that were stored with it. problem is why its body could not be unwrapped.
// A channel has no way to set an event aside, so that only becomes a header.
func (c *codec) restore(e pipeline.Event, m *sarama.ConsumerMessage, wrapped flumeevent.Event, problem error) {
	headers, foreign := m.Headers, true
	if last := len(headers) - 1; last >= 0 && c.carriesID(headers[last].Key) {
		if id, err := pipeline.ParseID(headers[last].Value); err == nil {
			e.SetID(id)
			headers, foreign = headers[:last], false
		}
	}
	if foreign && problem == nil && crowded(headers, wrapped) {
		problem = errCrowded
	}

	// These come first, so that no number of other headers can push them out.
	if problem != nil {
		e.SetHeader(errorHeader, []byte(problem.Error()))
	}
	if m.Key != nil {
		e.SetHeader(keyHeader, m.Key)
	}
	if foreign && !m.Timestamp.IsZero() {
		var digits [20]byte
		e.SetHeader(timestampHeader, strconv.AppendInt(digits[:0], m.Timestamp.UnixMilli(), 10))
	}
	for _, h := range headers {
		e.SetHeader(string(h.Key), h.Value)
	}
	for name, value := range wrapped.Headers() {
		e.SetHeader(string(name), value)
	}
}

// crowded reports whether a record's headers leave an event no room for its key and time.
func crowded(headers []*sarama.RecordHeader, wrapped flumeevent.Event) bool {
	count := len(headers) + 2
	for range wrapped.Headers() {
		count++
	}
	return count > pipeline.MaxHeaders
}
