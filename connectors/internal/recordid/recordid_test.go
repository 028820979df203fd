package recordid

import (
	"math"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

var origin = pipeline.DeriveID("a partition")

func TestEpochZeroCountsFromTheOrigin(t *testing.T) {
	id := New(origin, 0, 7)
	if id != origin.At(7) || Version(id, 7) != 7 {
		t.Errorf("id %v with version %d, want %v with 7", id, Version(id, 7), origin.At(7))
	}
}

func TestLaterRecordsHaveOtherIDsAndGreaterVersions(t *testing.T) {
	log := []struct {
		epoch  int32
		offset int64
	}{{0, 100}, {0, 199}, {1, 100}, {1, 199}, {2, 0}, {3, 1 << 45}, {maxEpoch, 100}, {maxEpoch + 1, 101}, {math.MaxInt32, 102}}
	seen := map[pipeline.ID]bool{}
	last := int64(-1)
	for _, r := range log {
		id := New(origin, r.epoch, r.offset)
		version := Version(id, r.offset)
		if seen[id] || version <= last {
			t.Errorf("%+v: id %v (seen: %t), version %d after %d", r, id, seen[id], version, last)
		}
		seen[id] = true
		last = version
	}
	if New(origin, maxEpoch+1, 5) == New(origin, maxEpoch+2, 5) {
		t.Error("two very late epochs share an id")
	}
}

func TestOtherIDsGiveTheOffset(t *testing.T) {
	for _, id := range []pipeline.ID{pipeline.DeriveID("an emitted event"), New(origin, 3, 8)} {
		if got := Version(id, 7); got != 7 {
			t.Errorf("%v gives version %d, want 7", id, got)
		}
	}
}
