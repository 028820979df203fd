// Package format turns events into the bytes of a file.
package format

import (
	"bytes"
	"fmt"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/sluice-stream/sluice/pipeline"
)

// Encoder lays out files as a header and then blocks of records. A file that is cut at the end of any block is
// whole. One encoder serves all of a sink's files, from one goroutine, so it keeps nothing about any one of them.
type Encoder interface {
	// Extension returns the usual end of a file's name, such as ".log.gz".
	Extension() string
	// Header returns the bytes that start each file, if any.
	Header() []byte
	// AppendRecord adds e's record to dst. An error is the event's fault.
	AppendRecord(dst []byte, e pipeline.Event) ([]byte, error)
	// Block wraps count records. The result is valid until the next call.
	Block(records []byte, count int) ([]byte, error)
}

// New returns an encoder of "text" or "json" lines, with the compression "none", "gzip" or "zstd".
func New(format, compression string) (Encoder, error) {
	var l lines
	switch format {
	case "text":
		l = lines{AppendText, ".log"}
	case "json":
		l = lines{AppendJSON, ".jsonl"}
	default:
		return nil, fmt.Errorf("unknown format %q", format)
	}
	switch compression {
	case "none":
		return &l, nil
	case "gzip":
		l.extension += ".gz"
		return &gzipLines{lines: l, writer: gzip.NewWriter(nil)}, nil
	case "zstd":
		l.extension += ".zst"
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return &zstdLines{lines: l, encoder: encoder}, err
	}
	return nil, fmt.Errorf("unknown compression %q", compression)
}

type lines struct {
	appendLine func(dst []byte, e pipeline.Event) []byte
	extension  string
}

func (l *lines) Extension() string { return l.extension }
func (l *lines) Header() []byte    { return nil }

func (l *lines) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	return l.appendLine(dst, e), nil
}

func (l *lines) Block(records []byte, _ int) ([]byte, error) { return records, nil }

// gzipLines makes each block a gzip member. Readers join them.
type gzipLines struct {
	lines
	writer *gzip.Writer
	block  bytes.Buffer
}

func (g *gzipLines) Block(records []byte, _ int) ([]byte, error) {
	g.block.Reset()
	g.writer.Reset(&g.block)
	if _, err := g.writer.Write(records); err != nil {
		return nil, err
	}
	err := g.writer.Close()
	return g.block.Bytes(), err
}

// zstdLines makes each block a zstd frame. Readers join them.
type zstdLines struct {
	lines
	encoder *zstd.Encoder
	block   []byte
}

func (z *zstdLines) Block(records []byte, _ int) ([]byte, error) {
	z.block = z.encoder.EncodeAll(records, z.block[:0])
	return z.block, nil
}
