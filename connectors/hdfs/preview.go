package hdfs

import (
	"github.com/sluice-stream/sluice/connectors/internal/rolling"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// Preview implements [preview.Sink].
func (s *sink) Preview(e pipeline.Event) (preview.Record, error) {
	return rolling.Preview(s.Config, s.Path.dir, s.Keys, e)
}
