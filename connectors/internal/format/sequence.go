package format

import (
	"encoding/binary"
	"math/bits"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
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

func newSequence(text bool, c codec) *sequence {
	return &sequence{text: text, codec: c, marker: newMarker()}
}

func (s *sequence) Extension() string { return ".seq" }

func (s *sequence) Header() []byte {
	valueClass := "org.apache.hadoop.io.BytesWritable"
	if s.text {
		valueClass = "org.apache.hadoop.io.Text"
	}
	header := appendSized(appendSized([]byte("SEQ\x06"), "org.apache.hadoop.io.LongWritable"), valueClass)
	if s.codec.compress == nil {
		header = append(header, 0, 0)
	} else {
		header = appendSized(append(header, 1, 1), s.codec.class) // compressed, by block
	}
	header = append(header, 0, 0, 0, 0) // no metadata
	return append(header, s.marker...)
}

// AppendRecord adds an uncompressed record: the length of key and value, the key's length, the key, the value.
func (s *sequence) AppendRecord(dst []byte, e pipeline.Event) (_ []byte, err error) {
	var ms int64
	if stamp := e.Header("timestamp"); stamp == nil {
		ms = time.Now().UnixMilli()
	} else if ms, err = template.ParseTimestamp(stamp); err != nil {
		return dst, err
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint64(append(dst, 0, 0, 0, 0, 0, 0, 0, sequenceKeySize), uint64(ms))
	if body := e.Body(); s.text {
		dst = appendSized(dst, body)
	} else {
		dst = append(binary.BigEndian.AppendUint32(dst, uint32(len(body))), body...)
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-8))
	return dst, nil
}

func (s *sequence) Block(records []byte, count int) (_ []byte, err error) {
	s.block = append(append(s.block[:0], markerEscape...), s.marker...)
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

func (s *sequence) split(records []byte) {
	keyLengths, keys, valueLengths, values := s.columns[0][:0], s.columns[1][:0], s.columns[2][:0], s.columns[3][:0]
	for len(records) > 0 {
		record := records[8:][:binary.BigEndian.Uint32(records)]
		key, value := record[:sequenceKeySize], record[sequenceKeySize:]
		keyLengths, keys = appendVInt(keyLengths, len(key)), append(keys, key...)
		valueLengths, values = appendVInt(valueLengths, len(value)), append(values, value...)
		records = records[8+len(record):]
	}
	s.columns = [...][]byte{keyLengths, keys, valueLengths, values}
}

func appendSized[T string | []byte](dst []byte, data T) []byte {
	return append(appendVInt(dst, len(data)), data...)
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
