package kafka

import (
	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// Preview implements [preview.Sink].
func (s *sink) Preview(e pipeline.Event) (preview.Record, error) {
	address, err := s.Address(e)
	if err != nil {
		return preview.Record{}, err
	}
	var encoded codec.Record
	codec.ForSink(s.Mapping, s.TimestampHeader).Encode(&encoded, e, 0, new(codec.Arena))
	record := preview.Record{Address: address, Headers: map[string]string{}, Body: encoded.Value}
	if encoded.Key != nil {
		record.Address["key"] = string(encoded.Key)
	}
	for _, header := range encoded.Headers {
		record.Headers[string(header.Key)] = string(header.Value)
	}
	return record, nil
}
