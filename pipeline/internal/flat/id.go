package flat

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// ID is an event's id. Ids are stored, so how they are derived never changes.
type ID [16]byte

// RandomID returns an id that nothing else has.
func RandomID() (id ID) {
	binary.BigEndian.PutUint64(id[:8], rand.Uint64())
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	return id
}

// SetAt makes id that of the event at a position in an origin.
func (id *ID) SetAt(origin *ID, position int64) {
	*(*[8]byte)(id[:8]) = [8]byte(origin[:8])
	binary.BigEndian.PutUint64(id[8:], binary.BigEndian.Uint64(origin[8:])+uint64(position))
}

// child returns the id of the nth event that a filter emitted from this one.
func (id ID) child(filter string, nth int, body []byte) ID {
	var text [40]byte
	copy(text[:], id[:])
	binary.BigEndian.PutUint64(text[16:], xxh3.HashString(filter))
	binary.BigEndian.PutUint64(text[24:], uint64(nth))
	binary.BigEndian.PutUint64(text[32:], xxh3.Hash(body))
	return xxh3.Hash128(text[:]).Bytes()
}
