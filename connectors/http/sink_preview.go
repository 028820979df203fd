package http

import (
	"bytes"
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// Preview implements [preview.Sink]. The record is the event's part of a request, before compression.
func (s *sink) Preview(e pipeline.Event) (preview.Record, error) {
	if fault := s.fault(e); fault != "" {
		return preview.Record{}, errors.New(fault)
	}
	encoder, err := format.NewEncoder(sinkFormats[s.Format].record, format.Options{})
	if err != nil {
		return preview.Record{}, err
	}
	body, err := encoder.AppendRecord([]byte{}, e)
	if s.Format != "blob" {
		body = bytes.TrimSuffix(body, []byte("\n"))
	}
	return preview.Record{Body: body}, err
}
