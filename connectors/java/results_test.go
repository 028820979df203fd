package java

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// replying is a filter whose plugin always gives the same reply.
type replying struct {
	data   []byte
	routes bool
}

func (f replying) Intercept(_ context.Context, b *pipeline.Batch) error {
	return new(results).apply(&reply{data: f.data}, b, 0, b.Len(), f.routes)
}

// returned is an event in a reply.
type returned struct {
	isInput bool
	origin  int
	body    string
}

func inputs(first, end int) (events []agenttest.Event) {
	for i := first; i < end; i++ {
		body := fmt.Sprint(i)
		headers := map[string]string{"old": body, pipeline.ArrivalHeader: body}
		events = append(events, agenttest.Event{Body: body, Headers: headers, ID: pipeline.DeriveID(body)})
	}
	return events
}

func replyOf(inputs int, outputs ...returned) (r request) {
	r.integer(inputs)
	r.integer(len(outputs))
	for _, o := range outputs {
		r.flag(o.isInput)
		r.integer(o.origin)
		r.table(map[string]string{"new": o.body})
		r.text(o.body)
	}
	return r
}

func filtered(t *testing.T, in []agenttest.Event, outputs ...returned) []agenttest.Event {
	t.Helper()
	b := agenttest.Batch(in...)
	if _, err := agenttest.Apply(t.Context(), replying{data: replyOf(len(in), outputs...)}, b); err != nil {
		t.Fatal(err)
	}
	return agenttest.EventsOf(b)
}

func TestAnyListComesOutInOrderAndInputsKeepTheirIDs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		in := inputs(0, 1+random.IntN(5))
		var outputs []returned
		for i := range random.IntN(8) {
			origin := random.IntN(len(in)+1) - 1
			outputs = append(outputs, returned{origin != unknown && random.IntN(3) > 0, origin, fmt.Sprint("out ", i%3)})
		}
		out := filtered(t, in, outputs...)
		if len(out) != len(outputs) {
			t.Fatalf("%v gives %v", outputs, out)
		}
		var ids []pipeline.ID
		for i, o := range outputs {
			e := out[i]
			want := map[string]string{"new": o.body, pipeline.ArrivalHeader: e.Headers[pipeline.ArrivalHeader]}
			keepsID := o.isInput && !slices.Contains(ids, in[o.origin].ID)
			if keepsID {
				want[pipeline.ArrivalHeader] = in[o.origin].Body
			}
			hasInputsID := slices.ContainsFunc(in, func(input agenttest.Event) bool { return input.ID == e.ID })
			rightID := keepsID && e.ID == in[o.origin].ID || !keepsID && !hasInputsID
			if e.Body != o.body || !maps.Equal(e.Headers, want) || !rightID || slices.Contains(ids, e.ID) {
				t.Fatalf("output %d of %v is %+v", i, outputs, e)
			}
			ids = append(ids, e.ID)
		}
	}
}

func TestAddedEventsHaveTheSameIDsWhereverTheBatchStarts(t *testing.T) {
	for name, c := range map[string]struct{ whole, end []returned }{
		"each is replaced":     {[]returned{{false, unknown, "a"}, {false, unknown, "b"}}, []returned{{false, unknown, "b"}}},
		"each gets one more":   {[]returned{{true, 0, "0"}, {false, unknown, "a"}, {true, 1, "1"}, {false, unknown, "b"}}, []returned{{true, 0, "1"}, {false, unknown, "b"}}},
		"headers are copied":   {[]returned{{false, 0, "a"}, {false, 0, "b"}, {false, 1, "c"}, {false, 1, "d"}}, []returned{{false, 0, "c"}, {false, 0, "d"}}},
		"the first is dropped": {[]returned{{false, 1, "b"}}, []returned{{false, 0, "b"}}},
	} {
		whole := filtered(t, inputs(0, 2), c.whole...)
		end := filtered(t, inputs(1, 2), c.end...)
		if !slices.EqualFunc(whole[len(whole)-len(end):], end, func(a, b agenttest.Event) bool { return a.ID == b.ID }) {
			t.Errorf("%s: the ids of %v are not the last of %v", name, end, whole)
		}
	}
}

func TestMovedAndAddedEventsHaveTheRoutesOfTheirOrigin(t *testing.T) {
	b := agenttest.Batch(inputs(0, 2)...)
	agenttest.SetChannels(b, []string{"a", "b"})
	b.At(0).Route("a")
	b.At(1).RouteOptional("b")
	reply := replyOf(2, returned{true, 1, "stays"}, returned{true, 0, "moved"}, returned{false, 0, "added"})
	if _, err := agenttest.Apply(t.Context(), replying{data: reply}, b); err != nil {
		t.Fatal(err)
	}
	for i, want := range [][2]uint64{{0, 2}, {1, 0}, {1, 0}} {
		if required, optional := agenttest.Routes(b.At(i)); [2]uint64{required, optional} != want {
			t.Errorf("%s has the routes %b and %b", b.At(i).Body(), required, optional)
		}
	}
}

// FuzzReply checks that a damaged reply is an error that leaves the batch as it was.
func FuzzReply(f *testing.F) {
	f.Add([]byte(replyOf(3, returned{true, 2, "a"}, returned{false, 0, "b"}, returned{true, 1, "c"})), false)
	f.Add([]byte(replyOf(3, returned{true, 3, "a"})), true)
	f.Fuzz(func(t *testing.T, data []byte, routes bool) {
		b := agenttest.Batch(inputs(0, 3)...)
		_, err := agenttest.Apply(t.Context(), replying{data, routes}, b)
		if got := agenttest.Bodies(agenttest.EventsOf(b)); err != nil && !slices.Equal(got, []string{"0", "1", "2"}) {
			t.Errorf("after %v the batch has %q", err, got)
		}
		_, _ = decodeBatch(&reply{data: data}) // it must not panic
	})
}
