package format

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"github.com/sluice-stream/sluice/connectors/internal/flumeevent"
	"github.com/sluice-stream/sluice/pipeline"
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

func newAvro(compression string, c codec) (*avro, error) {
	a := &avro{codec: "null", marker: newMarker()}
	switch compression {
	case "gzip", "deflate":
		w, err := flate.NewWriter(nil, flate.DefaultCompression)
		if err != nil {
			return nil, err
		}
		a.codec, a.compress = "deflate", streaming(w)
	case "snappy":
		a.codec, a.compress = "snappy", func(dst, src []byte) ([]byte, error) {
			return binary.BigEndian.AppendUint32(appendSnappy(dst, src), crc32.ChecksumIEEE(src)), nil
		}
	case "bzip2":
		a.codec, a.compress = "bzip2", c.compress
	case "zstd":
		a.codec, a.compress = "zstandard", c.compress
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
		header = append(binary.AppendVarint(header, int64(len(text))), text...)
	}
	return append(append(header, 0), a.marker...)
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
	a.block = binary.AppendVarint(binary.AppendVarint(a.block[:0], int64(count)), int64(len(records)))
	a.block = append(append(a.block, records...), a.marker...)
	return a.block, nil
}
