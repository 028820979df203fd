package shadow

import (
	"slices"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/admin"
)

func TestDifferences(t *testing.T) {
	type event = admin.Snapshot
	kept := func(out ...event) admin.Effect { return admin.Effect{Out: out} }
	a := [2][]byte{[]byte("a"), []byte("1")}
	b := [2][]byte{[]byte("b"), []byte("2")}
	for name, c := range map[string]struct {
		live, candidate admin.Effect
		want            []int
	}{
		"headers in another order": {kept(event{Headers: [][2][]byte{a, b}}), kept(event{Headers: [][2][]byte{b, a}}), nil},
		"another reason":           {admin.Effect{Failed: true, Reason: "x"}, admin.Effect{Failed: true, Reason: "y"}, nil},
		"a drop for a failure":     {admin.Effect{Failed: true}, admin.Effect{Dropped: true}, []int{failures}},
		"one more event":           {kept(event{}), kept(event{}, event{}), []int{splits}},
		"an empty body for none":   {kept(event{}), kept(event{Body: []byte{}}), []int{bodies}},
		"a header and a route": {
			kept(event{Routes: []string{"all"}}),
			kept(event{Routes: []string{"all", "errors"}, Headers: [][2][]byte{a}}),
			[]int{headers, routes},
		},
	} {
		if got := differences(c.live, c.candidate); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestANewEventMayCountAsAnEdit(t *testing.T) {
	out := []admin.Snapshot{{Body: []byte("a")}}
	for replacedIsKept, want := range map[bool]int{false: 2, true: 1} {
		tally := Tally{ReplacedIsKept: replacedIsKept}
		tally.Add(admin.Effect{Dropped: true, Out: out}, admin.Effect{Out: out})
		tally.Add(admin.Effect{Dropped: true}, admin.Effect{Out: out})
		if tally.Different != want {
			t.Errorf("with %v, %d differ, want %d", replacedIsKept, tally.Different, want)
		}
	}
}
