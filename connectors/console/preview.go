package console

import (
	"bytes"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// Preview implements [preview.Sink].
func (s *sink) Preview(e pipeline.Event) (preview.Record, error) {
	encoder, err := format.NewEncoder(s.Format, format.Options{})
	if err != nil {
		return preview.Record{}, err
	}
	line, err := encoder.AppendRecord(nil, e)
	return preview.Record{Body: bytes.TrimSuffix(line, []byte("\n"))}, err
}
