package bench

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice-stream/sluice/test/internal/bench/corpus"
)

// files is a directory of output.
type files string

func filesOf(runDir string) files { return files(filepath.Join(runDir, "out")) }

func (f files) progress(want corpus.Digest) (float64, error) {
	entries, err := os.ReadDir(string(f))
	var size int64
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) { // a file is renamed when it is finished
			return 0, err
		}
	}
	return float64(size) / float64(want.Bytes), err
}

func (f files) digest(context.Context) (got corpus.Digest, err error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		file, err := os.Open(filepath.Join(string(f), entry.Name()))
		if err != nil {
			return got, err
		}
		if err := errors.Join(got.AddAll(file), file.Close()); err != nil {
			return got, err
		}
	}
	return got, err
}
