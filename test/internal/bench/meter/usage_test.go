package meter

import "testing"

func TestMiddleLeavesOutTheStartAndTheEnd(t *testing.T) {
	for _, c := range []struct {
		steps []Usage
		want  Usage
	}{
		{[]Usage{{}, {0.25, 50, 40, 1}, {0.5, 60, 50, 2}, {0.75, 62, 53, 3}, {0.96875, 64, 56, 4}, {1, 99, 57, 5}}, Usage{0.46875, 4, 6, 5}},
		{[]Usage{{}, {1, 99, 57, 5}}, Usage{1, 99, 57, 5}},
	} {
		if got := middle(c.steps, 0.5); got != c.want {
			t.Errorf("%v: got %v, want %v", c.steps, got, c.want)
		}
	}
}
