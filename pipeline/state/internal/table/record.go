package table

import (
	"encoding/binary"
	"math"
)

// Kind keeps the keys of different uses apart.
type Kind uint8

// The kinds. Their numbers are stored.
const (
	Value Kind = iota
	EventTimer
	ClockTimer
	Progress
	kinds
)

// Never is the time of a record that does not expire.
const Never = math.MaxInt64

// Record is a key with its value. Its bytes belong to the table.
type Record struct {
	Kind       Kind
	Key, Value []byte
	// Time is when a value expires, or when a timer is due.
	Time int64
}

// A record starts with a byte that holds its kind and these flags. docs/formats.md has the rest.
const (
	kindMask    = 0x03
	deletesFlag = 0x04 // the record removes its key
	timeFlag    = 0x08
	deadFlag    = 0x80 // a later record has replaced it; only ever set in memory
)

// maxHeaderBytes bounds what precedes a record's key.
const maxHeaderBytes = 1 + 2*binary.MaxVarintLen32 + 8

func appendRecord(buf []byte, r Record, flags byte) []byte {
	flags |= byte(r.Kind)
	if r.Time != Never {
		flags |= timeFlag
	}
	buf = append(buf, flags)
	buf = binary.AppendUvarint(buf, uint64(len(r.Key)))
	buf = binary.AppendUvarint(buf, uint64(len(r.Value)))
	if r.Time != Never {
		buf = binary.LittleEndian.AppendUint64(buf, uint64(r.Time))
	}
	buf = append(buf, r.Key...)
	return append(buf, r.Value...)
}

// readRecord returns the record at the start of buf, and its size. The size is 0 if buf holds no whole record.
func readRecord(buf []byte) (r Record, size int) {
	flags := buf[0]
	keyBytes, n := binary.Uvarint(buf[1:])
	if n <= 0 {
		return r, 0
	}
	rest := buf[1+n:]
	valueBytes, n := binary.Uvarint(rest)
	if n <= 0 {
		return r, 0
	}
	rest = rest[n:]
	r.Kind = Kind(flags & kindMask)
	r.Time = Never
	if flags&timeFlag != 0 {
		if len(rest) < 8 {
			return r, 0
		}
		r.Time = int64(binary.LittleEndian.Uint64(rest))
		rest = rest[8:]
	}
	if keyBytes > uint64(len(rest)) || valueBytes > uint64(len(rest))-keyBytes {
		return r, 0
	}
	end := keyBytes + valueBytes
	r.Key = rest[:keyBytes:keyBytes]
	r.Value = rest[keyBytes:end:end]
	return r, len(buf) - len(rest) + int(end)
}
