// Package recordid makes the event ids of Kafka records, and reads a record's place in its log back from one.
//
// An offset alone does not name a record: after an unclean election, new records take the offsets of lost ones. The
// leader epoch tells them apart and orders them. It travels in the id, as a header would show in what sinks write.
//
//	epoch 0:      origin.At(offset)
//	later epochs: the first 8 bytes of origin, then epoch<<44 + offset, big-endian
package recordid

import (
	"encoding/binary"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	offsetBits = 44
	// maxEpoch keeps a version within 63 bits. Later epochs count as this one in a version.
	maxEpoch = 1<<19 - 2
)

// New returns the id of the record at an offset of the log that origin names, written in a leader epoch.
func New(origin pipeline.ID, epoch int32, offset int64) pipeline.ID {
	if epoch <= 0 {
		return origin.At(offset)
	}
	id := origin
	if epoch > maxEpoch {
		binary.BigEndian.PutUint32(id[:4], binary.BigEndian.Uint32(id[:4])+uint32(epoch))
		epoch = maxEpoch
	}
	binary.BigEndian.PutUint64(id[8:], uint64(epoch)<<offsetBits+uint64(offset))
	return id
}

// Version returns a number that grows with each record of a partition, also across an unclean election, given an
// event's id and its offset. It is the offset itself in epoch 0, and for an id that [New] did not make from that
// offset. It starts again when the topic is made again.
func Version(id pipeline.ID, offset int64) int64 {
	version := binary.BigEndian.Uint64(id[8:])
	shiftedEpoch := version - uint64(offset)
	if shiftedEpoch%(1<<offsetBits) != 0 || shiftedEpoch>>offsetBits > maxEpoch {
		return offset
	}
	return int64(version)
}
