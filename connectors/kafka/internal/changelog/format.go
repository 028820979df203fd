package changelog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/state"
)

// version is that of the records and of a [Checkpoint]'s text. docs/formats.md describes both.
const version = 1

// The kinds of record, which follow the version in a value.
const (
	pieceKind    = 1
	manifestKind = 2
)

var errDamaged = errors.New("it is damaged")

// recordID tells a record from all others of its source partition. A series is random, and only one [Log] writes it.
type recordID struct{ series, index uint64 }

const idFormat = "%016x-%d"

func (id recordID) String() string { return fmt.Sprintf(idFormat, id.series, id.index) }

func parseID(text string) (id recordID, ok bool) {
	_, err := fmt.Sscanf(text, idFormat, &id.series, &id.index)
	return id, err == nil && id.String() == text
}

// record is one of the state topic's. A nil value makes it a tombstone.
type record struct {
	// owner is GROUP/TOPIC/PARTITION, which says whose state it is.
	owner string
	id    recordID
	value []byte
}

func (r record) key() []byte { return []byte(r.owner + "/" + r.id.String()) }

// parseRecord is not ok for a key that no [Log] has written.
func parseRecord(key, value []byte) (_ record, ok bool) {
	text := string(key)
	slash := strings.LastIndexByte(text, '/')
	if slash < 0 {
		return record{}, false
	}
	id, ok := parseID(text[slash+1:])
	return record{text[:slash], id, value}, ok
}

// appendFragment adds a change, or a part of its data, to a piece.
func appendFragment(piece []byte, fragment state.Change) []byte {
	if len(piece) == 0 {
		piece = append(piece, version, pieceKind)
	}
	piece = binary.AppendUvarint(piece, fragment.Number)
	piece = binary.AppendUvarint(piece, fragment.Oldest)
	return appendBytes(piece, fragment.Data)
}

// decodePiece returns at least one fragment, or an error. Their data is part of value.
func decodePiece(value []byte) (fragments []state.Change, err error) {
	d := newDecoder(value, pieceKind)
	for d.err == nil && (len(d.rest) > 0 || fragments == nil) {
		fragments = append(fragments, state.Change{Number: d.uvarint(), Oldest: d.uvarint(), Data: d.bytes()})
	}
	return fragments, d.err
}

// manifest lists the pieces that hold each filter's state at a checkpoint.
type manifest []manifestEntry

type manifestEntry struct {
	filter string
	spans  []span
}

// span is a run of pieces in one series.
type span struct {
	first recordID
	count uint64
}

func (m manifest) encode() []byte {
	value := binary.AppendUvarint([]byte{version, manifestKind}, uint64(len(m)))
	for _, entry := range m {
		value = appendBytes(value, []byte(entry.filter))
		value = binary.AppendUvarint(value, uint64(len(entry.spans)))
		for _, s := range entry.spans {
			value = binary.LittleEndian.AppendUint64(value, s.first.series)
			value = binary.AppendUvarint(value, s.first.index)
			value = binary.AppendUvarint(value, s.count)
		}
	}
	return value
}

func decodeManifest(value []byte) (m manifest, err error) {
	d := newDecoder(value, manifestKind)
	for filters := d.uvarint(); filters > 0 && d.err == nil; filters-- {
		entry := manifestEntry{filter: string(d.bytes())}
		for spans := d.uvarint(); spans > 0 && d.err == nil; spans-- {
			first := recordID{series: d.uint64(), index: d.uvarint()}
			entry.spans = append(entry.spans, span{first, d.uvarint()})
		}
		m = append(m, entry)
	}
	if d.err == nil && len(d.rest) > 0 {
		return nil, errDamaged
	}
	return m, d.err
}

func appendBytes(to, b []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(b))), b...)
}

// decoder reads the fields of a value. After its first error, they mean nothing.
type decoder struct {
	rest []byte
	err  error
}

func newDecoder(value []byte, kind byte) *decoder {
	switch {
	case len(value) > 0 && value[0] > version:
		return &decoder{err: newerError(uint64(value[0]))}
	case len(value) < 2 || value[0] != version || value[1] != kind:
		return &decoder{err: errDamaged}
	}
	return &decoder{rest: value[2:]}
}

func newerError(found uint64) error {
	return fmt.Errorf("it has format version %d, and this release reads up to %d; run the newer release of Sluice that wrote it",
		found, version)
}

func (d *decoder) fail() {
	if d.err == nil {
		d.err = errDamaged
	}
}

func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.fail()
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) uvarint() uint64 {
	value, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[n:]
	return value
}

func (d *decoder) uint64() uint64 {
	b := d.take(8)
	if b == nil {
		return 0
	}
	return binary.LittleEndian.Uint64(b)
}

func (d *decoder) bytes() []byte { return d.take(d.uvarint()) }
