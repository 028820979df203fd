package hbase

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/connectors/hbase/internal/client"
	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
)

// keying decides which row an event goes to.
type keying struct {
	RowPrefix    template.Template `toml:"row_prefix"`
	RowKey       template.Template `toml:"row_key"`
	RowKeyColumn string            `toml:"row_key_column"`
	template.Clock
}

// byID reports whether each event has a row of its own.
func (k *keying) byID() bool { return k.RowKey.String() == "" && k.RowKeyColumn == "" }

// timed reports whether keys hold a time. An event with no timestamp header takes the time of writing, which differs
// on a redelivery.
func (k *keying) timed() bool { return k.RowPrefix.Timed() || k.RowKey.Timed() }

// describeRepeats says what becomes of an event that is delivered again, with these very keys.
func (k *keying) describeRepeats() string {
	if k.timed() {
		return `a repeat adds a second row if the time in its key has moved on, unless the event brings a "timestamp" header that is the same each time`
	}
	effect := "a repeat overwrites the row with its event id"
	if !k.byID() {
		effect = "a repeat writes the row with its key again, and may undo later changes until they are repeated too"
	}
	if len(k.RowPrefix.Names())+len(k.RowKey.Names()) > 0 {
		effect += ", unless a header or field in the key differs the second time"
	}
	return effect
}

func (k *keying) check(m *mapping) error {
	var errs mistakes
	if k.RowKeyColumn != "" {
		errs.addIf(k.RowKey.String() != "", "row_key_column", "the key cannot come from both row_key and a column; remove one")
		errs.addIf(m.Mapping == mappingSimple, "row_key_column", `needs the mapping "regex" or "json"`)
		errs.addIf(m.Mapping == mappingRegex && !m.fills([]byte(k.RowKeyColumn)), "row_key_column",
			"no group of the regex is named %q", k.RowKeyColumn)
		other := func(name []byte) bool { return len(name) > 0 && string(name) != k.RowKeyColumn }
		errs.addIf(len(m.columns) > 0 && len(m.Headers) == 0 && !slices.ContainsFunc(m.columns, other), "row_key_column",
			"%q is the only column, which leaves nothing to store; add another", k.RowKeyColumn)
	}
	return errors.Join(errs...)
}

// key returns the event's row key. It comes after the mapping, which finds the key's column.
func (b *builder) key(e pipeline.Event) (key []byte, err error) {
	start := len(b.text)
	if b.text, err = b.prefix.Append(b.text, e); err != nil {
		return nil, fmt.Errorf("row_prefix: %w", err)
	}
	prefixed := len(b.text)
	switch column := b.sink.RowKeyColumn; {
	case b.sink.byID():
		b.text = appendSpreadID(b.text, e.ID())
	case column == "":
		if b.text, err = b.template.Append(b.text, e); err != nil {
			return nil, fmt.Errorf("row_key: %w", err)
		}
	case len(b.keyColumn) == 0:
		return nil, fmt.Errorf("the column %q, which is the row key, is missing or empty", column)
	default:
		b.text = append(b.text, b.keyColumn...)
	}
	switch key = b.text[start:]; {
	case len(b.text) == prefixed:
		return nil, fmt.Errorf("row_key %q is empty for this event", b.sink.RowKey)
	case len(key) > client.MaxKeyBytes:
		return nil, fmt.Errorf("the row key has %d bytes; HBase's limit is %d", len(key), client.MaxKeyBytes)
	}
	return key, nil
}

// appendSpreadID puts a hash before the id, because a file's or a partition's ids are consecutive and would all
// go to one region. Stored rows depend on this, so it never changes.
func appendSpreadID(dst []byte, id pipeline.ID) []byte {
	var hash [4]byte
	binary.BigEndian.PutUint32(hash[:], uint32(xxh3.Hash(id[:])))
	dst = hex.AppendEncode(dst, hash[:])
	dst = append(dst, '-')
	return id.Append(dst)
}
