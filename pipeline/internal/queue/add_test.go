package queue

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// The reference is a plain list. Takes that are open must not change while more is added.
func TestAddAgainstAList(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		limit := pipeline.Size{Events: 1 + random.IntN(400), Bytes: 1 + random.Int64N(1<<20)}
		var q Queue
		var list [][]byte
		var open *Take
		for next, step := uint64(0), 0; step < 200 || len(list) > 0; step++ {
			switch {
			case step < 200 && random.IntN(2) == 0:
				b := pipeline.NewBatch()
				for range random.IntN(100) {
					list = append(list, fmt.Appendf(make([]byte, random.IntN(4000)), "%d", next+uint64(b.Len())))
					b.Add(list[len(list)-1])
				}
				if added := q.Add(b, next, time.Time{}); added != b.Size() {
					t.Fatalf("seed %d: added %v of %v", seed, added, b.Size())
				}
				next += uint64(b.Len())
				b.Release()
			case open != nil:
				b := open.Batch()
				var got [][]byte
				for e := range b.All() {
					got = append(got, e.Body())
				}
				if b.Size() != open.Size || b.Len() > 1 && !b.Size().Within(limit) || !slices.EqualFunc(got, list[:b.Len()], bytes.Equal) {
					t.Fatalf("seed %d: a take of %v, under %v, holds %v or other events", seed, open.Size, limit, b.Size())
				}
				if random.IntN(4) == 0 {
					q.Rollback(open)
				} else {
					list = list[b.Len():]
					q.Commit(open, nil)
				}
				open = nil
			case len(list) > 0:
				open = q.Take(limit)
			}
		}
		if q.Size() != (pipeline.Size{}) {
			t.Errorf("seed %d: %v is left", seed, q.Size())
		}
	}
}

func TestABacklogIsLentInFullTakes(t *testing.T) {
	b := pipeline.NewBatch()
	limit := pipeline.Size{Events: 1000, Bytes: 1 << 20}
	for range 300 {
		b.Add(make([]byte, 500))
	}
	var q Queue
	q.Add(b, 0, time.Time{})
	q.Commit(q.Take(limit), nil)
	for put := range uint64(10) {
		q.Add(b, 300+300*put, time.Time{})
	}
	for range 3 {
		if take := q.Take(limit); take.Batch().Len() != 1000 || take.batch != nil {
			t.Errorf("a take has %d events, in %d pieces", take.Size.Events, len(take.pieces))
		}
	}
}
