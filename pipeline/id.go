package pipeline

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// ID names an event. It is the same when the event is delivered again, and differs between events,
// so a sink can use it to discard repeats. How ids are derived never changes.
type ID [16]byte

// DeriveID returns the id that belongs to a list of names.
func DeriveID(parts ...string) ID {
	var text []byte
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	return xxh3.Hash128(text).Bytes()
}

// RandomID returns an id that nothing else has.
func RandomID() (id ID) {
	binary.BigEndian.PutUint64(id[:8], rand.Uint64())
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	return id
}

// At returns the id of the event at a position in the origin that id names. It costs one addition.
func (id ID) At(position int64) ID {
	id.setAt(&id, position)
	return id
}

func (id *ID) setAt(origin *ID, position int64) {
	*(*[8]byte)(id[:8]) = [8]byte(origin[:8])
	binary.BigEndian.PutUint64(id[8:], binary.BigEndian.Uint64(origin[8:])+uint64(position))
}

// child returns the id of the nth event that a step emitted from this one.
func (id ID) child(step string, nth int, body []byte) ID {
	var text [40]byte
	copy(text[:], id[:])
	binary.BigEndian.PutUint64(text[16:], xxh3.HashString(step))
	binary.BigEndian.PutUint64(text[24:], uint64(nth))
	binary.BigEndian.PutUint64(text[32:], xxh3.Hash(body))
	return xxh3.Hash128(text[:]).Bytes()
}

// Append appends the id to dst as 32 hex digits.
func (id ID) Append(dst []byte) []byte { return hex.AppendEncode(dst, id[:]) }

// String returns the id as 32 hex digits.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

var errBadID = errors.New("an event id is 32 hex digits")

// ParseID reads what [ID.Append] wrote.
func ParseID(text []byte) (id ID, err error) {
	if len(text) != 2*len(id) {
		return ID{}, errBadID
	}
	if _, err := hex.Decode(id[:], text); err != nil {
		return ID{}, errBadID
	}
	return id, nil
}
