package fileformat

import (
	"encoding/binary"
	"math/bits"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

const (
	sequenceKeySize = 8
	// markerEscape stands where a record's length would.
	markerEscape = "\xff\xff\xff\xff"
)

// sequence writes Hadoop's SequenceFiles as Flume does: the key is the event's time as a LongWritable, the value is
// its body as a BytesWritable or a Text, and compression is by block.
type sequence struct {
	text   bool
	codec  codec
	marker []byte

	columns           [4][]byte // of a compressed block: key lengths, keys, value lengths, values
	compressed, block []byte
}

func newBytesSequence(c codec) (Encoder, error) {
	return &sequence{codec: c, marker: newMarker()}, nil
}

func newTextSequence(c codec) (Encoder, error) {
	return &sequence{text: true, codec: c, marker: newMarker()}, nil
}

func (s *sequence) Extension() string { return ".seq" }

func (s *sequence) Header() []byte {
	valueClass := "org.apache.hadoop.io.BytesWritable"
	if s.text {
		valueClass = "org.apache.hadoop.io.Text"
	}
	header := []byte("SEQ\x06")
	header = appendSized(header, "org.apache.hadoop.io.LongWritable")
	header = appendSized(header, valueClass)
	if s.codec.compress == nil {
		header = append(header, 0, 0)
	} else {
		header = append(header, 1, 1) // compressed, by block
		header = appendSized(header, s.codec.class)
	}
	header = append(header, 0, 0, 0, 0) // no metadata
	return append(header, s.marker...)
}

// AppendRecord adds an uncompressed record: the length of key and value, the key's length, the key, the value.
func (s *sequence) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	millis, err := format.EventTime(e)
	if err != nil {
		return dst, err
	}
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0) // filled in below
	dst = binary.BigEndian.AppendUint32(dst, sequenceKeySize)
	dst = binary.BigEndian.AppendUint64(dst, uint64(millis))
	body := e.Body()
	if s.text {
		dst = appendSized(dst, body)
	} else {
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(body)))
		dst = append(dst, body...)
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-8))
	return dst, nil
}

func (s *sequence) Block(records []byte, count int) (_ []byte, err error) {
	s.block = append(s.block[:0], markerEscape...)
	s.block = append(s.block, s.marker...)
	if s.codec.compress == nil {
		s.block = append(s.block, records...)
		return s.block, nil
	}
	s.block = appendVInt(s.block, count)
	s.split(records)
	for _, column := range s.columns {
		if s.compressed, err = s.codec.compress(s.compressed[:0], column); err != nil {
			return nil, err
		}
		s.block = appendSized(s.block, s.compressed)
	}
	return s.block, nil
}

// split fills s.columns from uncompressed records.
func (s *sequence) split(records []byte) {
	const (
		keyLengths   = 0
		keys         = 1
		valueLengths = 2
		values       = 3
	)
	columns := &s.columns
	for i := range columns {
		columns[i] = columns[i][:0]
	}
	for len(records) > 0 {
		record := records[8:][:binary.BigEndian.Uint32(records)]
		key := record[:sequenceKeySize]
		value := record[sequenceKeySize:]
		columns[keyLengths] = appendVInt(columns[keyLengths], len(key))
		columns[keys] = append(columns[keys], key...)
		columns[valueLengths] = appendVInt(columns[valueLengths], len(value))
		columns[values] = append(columns[values], value...)
		records = records[8+len(record):]
	}
}

func appendSized[T string | []byte](dst []byte, data T) []byte {
	dst = appendVInt(dst, len(data))
	return append(dst, data...)
}

// appendVInt adds n, which is not negative, as Hadoop's WritableUtils does.
func appendVInt(dst []byte, n int) []byte {
	if n <= 127 {
		return append(dst, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	dst = append(dst, byte(-112-size))
	for i := size - 1; i >= 0; i-- {
		dst = append(dst, byte(n>>(8*i)))
	}
	return dst
}
