package fileformat

import (
	"bytes"
	"compress/gzip"
	"io"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestFileIsWholeAfterEachBlock(t *testing.T) {
	for compression, open := range map[string]func(io.Reader) (io.Reader, error){
		"none": func(r io.Reader) (io.Reader, error) { return r, nil },
		"gzip": func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"zstd": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	} {
		encoder, err := New("text", compression)
		if err != nil {
			t.Fatal(err)
		}
		var file, want []byte
		for _, count := range []int{1, 50_000, 3} {
			records := bytes.Repeat([]byte("line\n"), count)
			block, err := encoder.Block(records, count)
			if err != nil {
				t.Fatal(err)
			}
			file = append(file, block...)
			want = append(want, records...)
			r, err := open(bytes.NewReader(file))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s: read %d bytes of %d: %v", compression, len(got), len(want), err)
			}
		}
	}
}
