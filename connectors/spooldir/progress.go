package spooldir

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
)

// Flume keeps its position in a half-read file in an Avro container file: the path is in the header, and each commit
// appends a block with one offset. Only the two ends of that file are read, however long it is.
const (
	avroMagic      = "Obj\x01"
	progressSchema = `{"type":"record","name":"TransferStateFileMeta","namespace":"org.apache.flume.serialization",` +
		`"fields":[{"name":"offset","type":"long"}]}`
	markerSize = 16
	endSize    = 16 << 10
)

var errNotProgress = errors.New("it is damaged, or Flume did not write it")

// progress is how far a file has been read.
type progress struct {
	path   string
	offset int64
}

func (p progress) encode() []byte {
	appendText := func(to []byte, text string) []byte { return append(binary.AppendVarint(to, int64(len(text))), text...) }
	marker := rand.Text()[:markerSize]
	data := binary.AppendVarint([]byte(avroMagic), 2)
	for _, text := range []string{"file", p.path, "avro.schema", progressSchema} {
		data = appendText(data, text)
	}
	data = binary.AppendVarint(append(append(data, 0), marker...), 1)
	return append(appendText(data, string(binary.AppendVarint(nil, p.offset))), marker...)
}

// parseProgress returns the last offset that was written whole.
func parseProgress(r io.ReaderAt, size int64) (p progress, err error) {
	head, headErr := io.ReadAll(io.NewSectionReader(r, 0, endSize))
	tail, tailErr := io.ReadAll(io.NewSectionReader(r, max(size-endSize, 0), endSize))
	if err := errors.Join(headErr, tailErr); err != nil {
		return p, err
	}
	header := avroReader{Buffer: bytes.NewBuffer(head)}
	header.bad = string(header.Next(len(avroMagic))) != avroMagic
	for n := header.long(); n > 0 && !header.bad; n-- {
		key := header.text()
		value := header.text()
		if key == "file" {
			p.path = value
		}
	}
	if header.long() != 0 || header.bad || header.Len() < markerSize || p.path == "" {
		return progress{}, errNotProgress
	}
	parts := bytes.Split(tail, header.Next(markerSize))
	if len(parts) < 3 { // no block lies between two markers
		return p, nil
	}
	block := avroReader{Buffer: bytes.NewBuffer(parts[len(parts)-2])}
	count := block.long()
	block.long() // the block's size
	offset := block.long()
	if block.bad || count != 1 {
		return progress{}, errNotProgress
	}
	return progress{p.path, offset}, nil
}

// avroReader reads Avro's binary values, none of which may be negative.
type avroReader struct {
	*bytes.Buffer
	bad bool
}

func (r *avroReader) long() int64 {
	n, err := binary.ReadVarint(r)
	r.bad = r.bad || err != nil || n < 0
	if r.bad {
		return 0
	}
	return n
}

func (r *avroReader) text() string { return string(r.Next(int(min(r.long(), endSize)))) }
