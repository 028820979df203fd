// Package format turns events into the bytes of a file.
package format

import (
	"fmt"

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

// Keys holds the config keys that choose an encoder. Embed it.
type Keys struct {
	Format      string `toml:"format" default:"text" enum:"text,json,avro,sequence,sequence_text,headers_text,raw"`
	Compression string `toml:"compression" default:"none" enum:"none,gzip,snappy,zstd,deflate,bzip2,lz4"`
}

// CheckFormat returns the mistake in the keys, for a sink's Check.
func (k Keys) CheckFormat() error {
	if k.Format == "avro" && k.Compression == "lz4" {
		return pipeline.KeyErrorf("compression", `Avro's files have no LZ4; use "snappy" or "zstd"`)
	}
	return nil
}

// New returns the encoder for the values of [Keys].
func New(format, compression string) (Encoder, error) {
	codec, err := newCodec(compression)
	if err != nil {
		return nil, err
	}
	switch format {
	case "text":
		return &lines{appendLine: AppendText, extension: ".log", codec: codec}, nil
	case "headers_text":
		return &lines{appendLine: new(headersText).append, extension: ".log", codec: codec}, nil
	case "raw":
		return &lines{appendLine: appendRaw, extension: ".bin", codec: codec}, nil
	case "json":
		return &lines{appendLine: AppendJSON, extension: ".jsonl", codec: codec}, nil
	case "avro":
		return newAvro(compression, codec)
	case "sequence", "sequence_text":
		return newSequence(format == "sequence_text", codec), nil
	}
	return nil, fmt.Errorf("unknown format %q", format)
}

// lines makes each block a stream of its codec, such as a gzip member. Readers join them.
type lines struct {
	appendLine func(dst []byte, e pipeline.Event) []byte
	extension  string
	codec      codec
	block      []byte
}

func (l *lines) Extension() string { return l.extension + l.codec.extension }
func (l *lines) Header() []byte    { return nil }

func (l *lines) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	return l.appendLine(dst, e), nil
}

func (l *lines) Block(records []byte, _ int) (_ []byte, err error) {
	if l.codec.compress == nil {
		return records, nil
	}
	l.block, err = l.codec.compress(l.block[:0], records)
	return l.block, err
}
