package reduce

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math"

	"github.com/sluice-stream/sluice/filters/builtin/internal/keyed"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// A config that groups or combines in another way cannot go on with the groups of the one before. Those are finished
// by their own layout, and the rows on both sides of the change are marked as partial.

// takeover returns the prefix of the config that last had an event, and the latest time that those before it can have
// seen. The prefix is empty in a new state.
func takeover(run *state.Run) (prefix []byte, at int64) {
	data, _ := run.Get(currentKey)
	if len(data) < prefixLength {
		return nil, math.MinInt64
	}
	at, _ = binary.Varint(data[prefixLength:])
	return data[:prefixLength], at
}

// noteLayout stores the config's layout with its first event.
func (r *reducer) noteLayout(run *state.Run) error {
	prefix, at := takeover(run)
	if string(prefix) == r.layout.prefix {
		return nil
	}
	if prefix != nil {
		at = max(run.Time(), run.Watermark()+r.Lateness.Milliseconds())
		r.log.Warn("the rules or fields have changed, so the groups that are open now give two rows each, marked as partial")
	}
	encoded, err := json.Marshal(r.layout)
	if err != nil {
		return err
	}
	if err := run.Put(layoutKey(r.layout.prefix), encoded, 0); err != nil {
		return err
	}
	return run.Put(currentKey, binary.AppendVarint([]byte(r.layout.prefix), at), 0)
}

// layoutOf returns the layout of the keys that have a prefix.
func (r *reducer) layoutOf(run *state.Run, prefix string) (*layout, error) {
	if prefix == r.layout.prefix {
		return r.layout, nil
	}
	if known := r.formerLayouts[prefix]; known != nil {
		return known, nil
	}
	encoded, found := run.Get(layoutKey(prefix))
	if !found {
		return nil, keyed.ErrForeignTimer
	}
	former := &layout{prefix: prefix}
	if json.Unmarshal(encoded, former) != nil {
		return nil, errDamaged
	}
	r.formerLayouts[prefix] = former
	return former, nil
}

// spansChange reports whether another config may have had events that belong in a row.
func (r *reducer) spansChange(run *state.Run, l *layout, row summary) bool {
	if l != r.layout {
		return true
	}
	reach := row.first - cmp.Or(l.Gap, l.Timeout)
	if l.Window > 0 {
		reach = l.windowStart(row.first)
	}
	_, changedAt := takeover(run)
	return reach <= changedAt
}
