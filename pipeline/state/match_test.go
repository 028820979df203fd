package state

import "testing"

func TestAKeyMatchesOnlyAtWordBoundaries(t *testing.T) {
	for _, c := range []struct {
		key, part string
		want      bool
	}{
		{"d1=order-17", "order-17", true},
		{"d1=order-170", "order-17", false},
		{"d1=reorder-17", "order-17", false},
		{"order-170/order-17", "order-17", true},
		{"ann_b", "ann", false},
		{"renée", "ren", false},
		{"user:ann", "user:", true},
		{"\xffann\x00", "ann", true},
		{"sluice:r1:3[ann]/row", "ann", true},
		{"sluice:r1:3[ann]/row", "[ann]", true},
		{"sluice:r1:3[ann]/row", "row", false},
		{"sluice:r1:3[ann]/row", "3", false},
		{"sluice:r1/sequence", "sequence", false},
		{"sluice:r1/sequence", "", true},
	} {
		if got := matches([]byte(c.key), []byte(c.part)); got != c.want {
			t.Errorf("%q in %q: got %t", c.part, c.key, got)
		}
	}
}
