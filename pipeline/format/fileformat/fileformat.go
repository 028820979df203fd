// Package fileformat turns events into the bytes of a file, in any format and compression that a file can have.
//
// To add a format, write one file with its [Encoder], and add its name to the table below and to [Keys].
//
// Like its parent, this package is outside the compatibility promise.
package fileformat

import (
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

// Encoder lays out files as a header and then blocks of records. A file that is cut at the end of any block is
// whole. One encoder serves all of a sink's files, from one goroutine, so it keeps nothing about any one of them.
type Encoder interface {
	format.Encoder
	// Extension returns the usual end of a file's name, such as ".log.gz".
	Extension() string
	// Header returns the bytes that start each file, if any.
	Header() []byte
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

var encoders = map[string]func(codec) (Encoder, error){
	"text":          plainFile("text", ".log"),
	"headers_text":  plainFile("headers_text", ".log"),
	"raw":           plainFile("raw", ".bin"),
	"json":          plainFile("json", ".jsonl"),
	"avro":          newAvro,
	"sequence":      newBytesSequence,
	"sequence_text": newTextSequence,
}

// New returns the encoder for the values of [Keys].
func New(name, compression string) (Encoder, error) {
	c, err := newCodec(compression)
	if err != nil {
		return nil, err
	}
	newEncoder, ok := encoders[name]
	if !ok {
		return nil, fmt.Errorf("unknown format %q", name)
	}
	return newEncoder(c)
}
