package fileformat

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/flumeevent"
)

// avroSchema is that of Flume's avro_event serializer.
const avroSchema = `{"type":"record","name":"Event","fields":[` +
	`{"name":"headers","type":{"type":"map","values":"string"}},{"name":"body","type":"bytes"}]}`

// A strict reader would give up on the whole file.
var errAvroHeader = errors.New(`a header is not UTF-8, as Avro's strings must be; remove it, or use format = "json"`)

// avro writes Avro's object container files.
type avro struct {
	codec             string
	compress          compressor
	marker            []byte
	compressed, block []byte
}

func newAvro(c codec) (Encoder, error) {
	a := &avro{codec: "null", marker: newMarker()}
	switch c.name {
	case "gzip", "deflate":
		w, err := flate.NewWriter(nil, flate.DefaultCompression)
		if err != nil {
			return nil, err
		}
		a.codec = "deflate"
		a.compress = streaming(w)
	case "snappy":
		a.codec = "snappy"
		a.compress = func(dst, src []byte) ([]byte, error) {
			dst = appendSnappy(dst, src)
			return binary.BigEndian.AppendUint32(dst, crc32.ChecksumIEEE(src)), nil
		}
	case "bzip2":
		a.codec = "bzip2"
		a.compress = c.compress
	case "zstd":
		a.codec = "zstandard"
		a.compress = c.compress
	}
	return a, nil
}

// newMarker returns what readers look for when they start in the middle of a file.
func newMarker() []byte {
	marker := make([]byte, 16)
	rand.Read(marker)
	return marker
}

func (a *avro) Extension() string { return ".avro" }

func (a *avro) Header() []byte {
	metadata := []string{"avro.schema", avroSchema, "avro.codec", a.codec}
	header := binary.AppendVarint([]byte("Obj\x01"), int64(len(metadata)/2))
	for _, text := range metadata {
		header = binary.AppendVarint(header, int64(len(text)))
		header = append(header, text...)
	}
	header = append(header, 0) // the end of the metadata
	return append(header, a.marker...)
}

func (a *avro) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	for name, value := range e.Headers() {
		if !utf8.Valid(name) || !utf8.Valid(value) {
			return dst, errAvroHeader
		}
	}
	return flumeevent.Append(dst, e, nil), nil
}

func (a *avro) Block(records []byte, count int) (_ []byte, err error) {
	if a.compress != nil {
		if a.compressed, err = a.compress(a.compressed[:0], records); err != nil {
			return nil, err
		}
		records = a.compressed
	}
	a.block = binary.AppendVarint(a.block[:0], int64(count))
	a.block = binary.AppendVarint(a.block, int64(len(records)))
	a.block = append(a.block, records...)
	a.block = append(a.block, a.marker...)
	return a.block, nil
}
