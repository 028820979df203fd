package elasticsearch

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline"
)

// documentKey stands for an index and an id.
type documentKey struct{ index, id xxh3.Uint128 }

func keyOf(index string, id []byte) documentKey {
	return documentKey{xxh3.HashString128(index), xxh3.Hash128(id)}
}

// planRounds sorts items into rounds. A round is sent only once the earlier ones have left nothing to retry.
//
// The server applies a request's changes to one document in order, but may refuse an early one and take a later
// one. That is harmless if the later one replaces or deletes the document, so those share a round with the change
// before them. Any other change builds on what went before, and waits for the next round.
func planRounds(items []item) {
	latest := make(map[documentKey]int, len(items))
	for i := range items {
		it := &items[i]
		round, seen := latest[it.document]
		if seen && !it.action.replaces() {
			round++
		}
		it.round = round
		latest[it.document] = round
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.round, b.round) })
}

// orderKey names the document that an event changes.
func (s *sink) orderKey(e pipeline.Event) string {
	var names indexNames
	names.reset(&s.indexing)
	index, _ := names.of(e) // an event that has no index is rejected
	return index + "/" + string(e.Header(s.IDHeader))
}
