package changelog

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/state"
)

// pieceBytes is the size at which a piece is full. It is far below any usual limit of a broker, because a piece must
// never be cut anew: a write that seemed to fail may have stored it.
const pieceBytes = 16 << 10

// history is the pieces that hold one filter's state, in order.
type history struct {
	pieces []piece
	next   recordID
}

type piece struct {
	id recordID
	// last is the number of the last change that it holds a part of.
	last uint64
}

func newSeries() recordID { return recordID{series: rand.Uint64()} }

// add cuts changes into pieces. It returns those, and the earlier pieces that the state no longer needs.
func (h *history) add(changes []state.Change) (added []record, obsolete []recordID) {
	oldest := changes[len(changes)-1].Oldest
	if len(h.pieces) > 0 && h.pieces[len(h.pieces)-1].last >= changes[0].Number {
		oldest = math.MaxUint64 // the filter has started afresh
	}
	for len(h.pieces) > 0 && h.pieces[0].last < oldest {
		obsolete = append(obsolete, h.pieces[0].id)
		h.pieces = h.pieces[1:]
	}
	for _, change := range changes {
		added = h.addChange(added, change)
	}
	return added, obsolete
}

// addChange fills up the last of some new pieces, and adds as many as the change needs.
func (h *history) addChange(added []record, change state.Change) []record {
	rest := change.Data
	for {
		if len(added) == 0 || len(added[len(added)-1].value) >= pieceBytes {
			added = append(added, record{id: h.next})
			h.pieces = append(h.pieces, piece{id: h.next})
			h.next.index++
		}
		open := &added[len(added)-1]
		size := min(len(rest), pieceBytes-len(open.value))
		change.Data = rest[:size]
		open.value = appendFragment(open.value, change)
		h.pieces[len(h.pieces)-1].last = change.Number
		rest = rest[size:]
		if len(rest) == 0 {
			return added
		}
	}
}

func (h *history) spans() (spans []span) {
	var following recordID
	for _, p := range h.pieces {
		if spans == nil || p.id != following {
			spans = append(spans, span{first: p.id})
		}
		spans[len(spans)-1].count++
		following = recordID{p.id.series, p.id.index + 1}
	}
	return spans
}

// readHistory puts a filter's changes together again. It removes the pieces that it uses from found.
func readHistory(entry manifestEntry, found map[recordID][]byte) (*history, []state.Change, error) {
	h := &history{next: newSeries()}
	var changes []state.Change
	for _, s := range entry.spans {
		for i := range s.count {
			id := recordID{s.first.series, s.first.index + i}
			fragments, err := takeRecord(found, id, decodePiece)
			if err != nil {
				return nil, nil, err
			}
			changes = joinFragments(changes, entry.filter, fragments)
			h.pieces = append(h.pieces, piece{id, changes[len(changes)-1].Number})
		}
	}
	return h, withoutObsolete(changes), nil
}

// takeRecord decodes a record, and removes it from found.
func takeRecord[T any](found map[recordID][]byte, id recordID, decode func([]byte) (T, error)) (decoded T, err error) {
	value, exists := found[id]
	if !exists {
		return decoded, fmt.Errorf("record %v is missing", id)
	}
	delete(found, id)
	decoded, err = decode(value)
	if err != nil {
		return decoded, fmt.Errorf("record %v: %w", id, err)
	}
	return decoded, nil
}

func joinFragments(changes []state.Change, filter string, fragments []state.Change) []state.Change {
	for _, fragment := range fragments {
		if last := len(changes) - 1; last >= 0 && changes[last].Number == fragment.Number {
			changes[last].Data = append(changes[last].Data, fragment.Data...)
			continue
		}
		fragment.Filter = filter
		changes = append(changes, fragment)
	}
	return changes
}

// withoutObsolete drops those of a filter's changes that its latest one does not build on.
func withoutObsolete(changes []state.Change) []state.Change {
	obsolete := 0
	for obsolete < len(changes)-1 && changes[obsolete].Number < changes[len(changes)-1].Oldest {
		obsolete++
	}
	return slices.Delete(changes, 0, obsolete)
}
