package inputfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zstd"
)

func TestEachFormatIsReadWholeOrFoundIncomplete(t *testing.T) {
	const text = "one\ntwo\n"
	for name, compress := range map[string]func(io.Writer) (io.WriteCloser, error){
		"gzip":  func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
		"zstd":  func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
		"bzip2": func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) },
	} {
		var file bytes.Buffer
		w, err := compress(&file)
		if err != nil {
			t.Fatal(err)
		}
		_, err = io.WriteString(w, text)
		if err = errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		for size := range file.Len() + 1 {
			got, err := io.ReadAll(Decompress(t.Context(), "unnamed", bytes.NewReader(file.Bytes()), int64(size)))
			if size == file.Len() && (err != nil || string(got) != text) || size < file.Len() && !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%d of %d bytes of %s gave %q, %v", size, file.Len(), name, got, err)
			}
		}
	}
}

func TestTextThatStartsLikeAFormatIsPlain(t *testing.T) {
	for _, text := range []string{"", "PK is a key\n", "BZh9 is no archive\n"} {
		if IsCompressed("a.log", strings.NewReader(text)) {
			t.Errorf("%q counts as compressed", text)
		}
	}
}
