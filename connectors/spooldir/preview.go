package spooldir

import (
	"path/filepath"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

var _ preview.FileSource = (*source)(nil)

// PreviewFile implements [preview.FileSource].
func (s *source) PreviewFile(b *pipeline.Batch, path string) error {
	if path != "" {
		s.shareFile(b, path)
	}
	return nil
}

// shareFile gives the events that are added to b the headers that come from their file's path.
func (s *source) shareFile(b *pipeline.Batch, path string) {
	s.SharePath(b, path)
	if s.FileHeader != "" {
		b.Share(s.FileHeader, []byte(path))
	}
	if s.BasenameHeader != "" {
		b.Share(s.BasenameHeader, []byte(filepath.Base(path)))
	}
}
