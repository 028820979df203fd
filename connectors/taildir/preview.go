package taildir

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

var _ preview.FileSource = (*source)(nil)

// PreviewFile implements [preview.FileSource].
func (s *source) PreviewFile(b *pipeline.Batch, path string) error {
	group, found := s.patterns.groupFor(path)
	switch {
	case !found && path == "" && len(s.Paths) == 0:
		return errors.New(`the source's groups go by a file's path; add file = "its path" to the case`)
	case !found && path != "":
		return fmt.Errorf("the source's paths do not match the file %q", path)
	}
	s.SharePath(b, path)
	for _, headers := range []map[string]string{s.Headers, group.headers} {
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			b.Share(name, []byte(headers[name]))
		}
	}
	if s.FileHeader != "" && path != "" {
		b.Share(s.FileHeader, []byte(path))
	}
	return nil
}
