package journal

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

// setAside reports bytes that are not records, and copies them where an operator can look at them.
func (j *Journal) setAside(file io.ReaderAt, s segment, from, to int64, what string) (onlyZeros bool) {
	if from >= to {
		return false
	}
	log := j.options.Log.With("file", j.writer.path(s.name()), "offset", from, "bytes", to-from)
	if j.options.ReadOnly {
		log.Warn("skipped " + what)
		return false
	}

	data := make([]byte, to-from)
	_, err := file.ReadAt(data, from)
	if err == nil && len(bytes.Trim(data, "\x00")) == 0 {
		log.Warn("skipped zeros")
		return true
	}
	path := filepath.Join(j.writer.path(damagedDir), fmt.Sprintf("%s.%d", s.name(), from))
	if err == nil {
		err = j.options.FS.MakeDir(filepath.Dir(path))
	}
	if err == nil {
		err = disk.Replace(j.options.FS, path, data)
	}
	if err != nil {
		log.Error("skipped "+what+", and could not keep a copy", "error", err)
		return false
	}
	log.Warn("skipped "+what, "copy", path)
	return false
}
