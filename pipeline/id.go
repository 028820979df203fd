package pipeline

import (
	"encoding/binary"
	"encoding/hex"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline/internal/flat"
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

// At returns the id of the event at a position in the origin that id names. It costs one addition.
func (id ID) At(position int64) ID {
	origin := (*flat.ID)(&id)
	origin.SetAt(origin, position)
	return id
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
