package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/internal/queue"
)

// Version is the format's version. docs/formats.md describes it, and testdata pins it.
const Version = 1

const (
	segmentMagic = "SLUICEJL"
	segmentHead  = 16
	recordMagic  = "\xF5SLR"
	recordHead   = 32
)

type kind uint32

const (
	kindCheckpoint kind = 1 + iota // the whole state; the first record of each segment
	kindPut                        // events and bookmarks
	kindSettle                     // committed takes and bookmarks
)

var (
	le    = binary.LittleEndian
	table = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, table) }

// appendChecksum appends the checksum of data to it. stripChecksum verifies and removes that.
func appendChecksum(data []byte) []byte { return le.AppendUint32(data, checksum(data)) }

func stripChecksum(data []byte) ([]byte, bool) {
	n := len(data) - 4
	return data[:max(n, 0)], n >= 0 && le.Uint32(data[n:]) == checksum(data[:n])
}

func segmentHeader() []byte { return appendChecksum(le.AppendUint32([]byte(segmentMagic), Version)) }

// startRecord returns buf with room for a header, for the payload to be appended.
func startRecord(buf []byte) []byte { return append(buf[:0], make([]byte, recordHead)...) }

// finishRecord fills in the part of the header that does not depend on the record's place.
func finishRecord(record []byte, k kind, events int) []byte {
	copy(record, recordMagic)
	le.PutUint32(record[4:], uint32(k))
	le.PutUint32(record[8:], uint32(len(record)-recordHead))
	le.PutUint32(record[12:], uint32(events))
	le.PutUint32(record[24:], checksum(record[recordHead:]))
	return record
}

func placeRecord(record []byte, first, segment uint64, offset int64) {
	le.PutUint64(record[16:], first)
	le.PutUint32(record[28:], headChecksum(record, segment, offset))
}

// headChecksum also covers the record's segment and offset, so that a copy of a record inside an event is never
// mistaken for a record.
func headChecksum(head []byte, segment uint64, offset int64) uint32 {
	var covered [44]byte
	copy(covered[:], head[:28])
	le.PutUint64(covered[28:], segment)
	le.PutUint64(covered[36:], uint64(offset))
	return checksum(covered[:])
}

// record is a header that passed its checksum.
type record struct {
	kind       kind
	events     queue.Range
	start, end int64
	checksum   uint32
}

// scanner reads a segment's records, and steps over damage.
type scanner struct {
	file    io.ReaderAt
	segment uint64
	offset  int64
	size    int64
	buf     []byte
}

// next returns the next valid record header, or io.EOF. Any bytes between the previous offset and the record's start
// are damaged.
func (s *scanner) next() (record, error) {
	var head [recordHead]byte
	for at := s.offset; at+recordHead <= s.size; {
		if _, err := s.file.ReadAt(head[:], at); err != nil {
			return record{}, err
		}
		if r, ok := s.parse(head[:], at); ok {
			s.offset = r.end
			return r, nil
		}
		var err error
		if at, err = s.search(at + 1); err != nil {
			return record{}, err
		}
	}
	return record{}, io.EOF
}

func (s *scanner) parse(head []byte, at int64) (record, bool) {
	first := le.Uint64(head[16:])
	r := record{
		kind:     kind(le.Uint32(head[4:])),
		events:   queue.Range{From: first, To: first + uint64(le.Uint32(head[12:]))},
		start:    at,
		end:      at + recordHead + int64(le.Uint32(head[8:])),
		checksum: le.Uint32(head[24:]),
	}
	return r, string(head[:4]) == recordMagic && le.Uint32(head[28:]) == headChecksum(head, s.segment, at) && r.end <= s.size
}

// search returns the offset of the first valid header at or after from, or else the size.
func (s *scanner) search(from int64) (int64, error) {
	for ; from+recordHead <= s.size; from += int64(len(s.buf)) - recordHead + 1 {
		if err := s.read(from, min(from+64<<10, s.size)); err != nil {
			return 0, err
		}
		for i := 0; ; i++ {
			found := bytes.Index(s.buf[i:], []byte(recordMagic))
			i += found
			if found < 0 || i+recordHead > len(s.buf) {
				break
			}
			if _, ok := s.parse(s.buf[i:], from+int64(i)); ok {
				return from + int64(i), nil
			}
		}
	}
	return s.size, nil
}

var errDamaged = errors.New("damaged record")

// payload returns a record's payload, valid until the scanner's next call, or errDamaged.
func (s *scanner) payload(r record) ([]byte, error) {
	if err := s.read(r.start+recordHead, r.end); err != nil {
		return nil, err
	}
	if checksum(s.buf) != r.checksum {
		return nil, errDamaged
	}
	return s.buf, nil
}

func (s *scanner) read(from, to int64) error {
	s.buf = slices.Grow(s.buf[:0], int(to-from))[:to-from]
	_, err := s.file.ReadAt(s.buf, from)
	return err
}
