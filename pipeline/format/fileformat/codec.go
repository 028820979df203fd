package fileformat

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// chunkSize fits, even if it does not shrink, in the 256 KiB buffer of Hadoop's reader.
const chunkSize = 128 << 10

// A compressor adds src, as one finished stream, to dst.
type compressor func(dst, src []byte) ([]byte, error)

// codec is a compression as Hadoop knows it. The zero value is none.
type codec struct {
	name      string // in the key compression
	extension string
	class     string // Hadoop's
	compress  compressor
}

func newCodec(compression string) (codec, error) {
	const classes = "org.apache.hadoop.io.compress."
	switch compression {
	case "none":
		return codec{}, nil
	case "gzip":
		return codec{compression, ".gz", classes + "GzipCodec", streaming(gzip.NewWriter(nil))}, nil
	case "snappy":
		return codec{compression, ".snappy", classes + "SnappyCodec", inChunks(appendSnappy)}, nil
	case "lz4":
		return codec{compression, ".lz4", classes + "Lz4Codec", inChunks(appendLZ4)}, nil
	case "deflate":
		return codec{compression, ".deflate", classes + "DefaultCodec", streaming(zlib.NewWriter(nil))}, nil
	case "bzip2":
		w, err := bzip2.NewWriter(nil, nil)
		return codec{compression, ".bz2", classes + "BZip2Codec", streaming(bzip2Writer{w})}, err
	case "zstd":
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		compress := func(dst, src []byte) ([]byte, error) { return encoder.EncodeAll(src, dst), nil }
		return codec{compression, ".zst", classes + "ZStandardCodec", compress}, err
	}
	return codec{}, fmt.Errorf("unknown compression %q", compression)
}

// streamWriter is a compressing writer that can start a new stream.
type streamWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

func streaming(w streamWriter) compressor {
	return func(dst, src []byte) ([]byte, error) {
		out := bytes.NewBuffer(dst)
		w.Reset(out)
		if _, err := w.Write(src); err != nil {
			return nil, err
		}
		err := w.Close()
		return out.Bytes(), err
	}
}

// inChunks puts before each chunk its length and its compressed length, as big-endian uint32s.
func inChunks(compress func(dst, src []byte) []byte) compressor {
	return func(dst, src []byte) ([]byte, error) {
		for chunk := range slices.Chunk(src, chunkSize) {
			dst = binary.BigEndian.AppendUint32(dst, uint32(len(chunk)))
			dst = append(dst, 0, 0, 0, 0) // filled in below
			start := len(dst)
			dst = compress(dst, chunk)
			binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		}
		return dst, nil
	}
}

func appendLZ4(dst, src []byte) []byte {
	dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
	n, _ := lz4.CompressBlock(src, dst[len(dst):cap(dst)], nil) // with that much room it cannot fail
	return dst[:len(dst)+n]
}

// bzip2Writer has the Reset of the other writers.
type bzip2Writer struct{ *bzip2.Writer }

func (w bzip2Writer) Reset(to io.Writer) { _ = w.Writer.Reset(to) } // it never fails

func appendSnappy(dst, src []byte) []byte {
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
	compressed := s2.EncodeSnappy(dst[len(dst):cap(dst)], src)
	return dst[:len(dst)+len(compressed)]
}
