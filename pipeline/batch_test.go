package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

type interceptorFunc func(*pipeline.Batch) error

func (f interceptorFunc) Intercept(_ context.Context, b *pipeline.Batch) error { return f(b) }

func apply(t *testing.T, name string, b *pipeline.Batch, each func(pipeline.Event)) batches.Result {
	t.Helper()
	result, err := batches.Filter{Name: name, Interceptor: interceptorFunc(func(b *pipeline.Batch) error {
		for e := range b.All() {
			each(e)
		}
		return nil
	})}.Apply(t.Context(), b)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// edit makes one random edit to an event and to its model.
func edit(random *rand.Rand, e pipeline.Event, model *agenttest.Event) {
	name := fmt.Sprint("h", random.IntN(4))
	value := strings.Repeat("v", random.IntN(4))
	model.Headers = maps.Collect(maps.All(model.Headers))
	switch random.IntN(5) {
	case 0:
		e.SetBody([]byte(value))
		model.Body = value
		model.NoBody = false
	case 1:
		e.SetBody(nil)
		model.Body = ""
		model.NoBody = true
	case 2:
		e.RemoveHeader(name)
		delete(model.Headers, name)
	default:
		e.SetHeader(name, []byte(value))
		model.Headers[name] = value
	}
	if len(model.Headers) == 0 {
		model.Headers = nil
	}
}

func withoutIDs(events []agenttest.Event) []agenttest.Event {
	events = append([]agenttest.Event{}, events...)
	for i := range events {
		events[i].ID = pipeline.ID{}
	}
	return events
}

// The model is a slice of maps. Each round runs one step that edits, splits, drops and fails events in any order.
func TestStepsAgreeWithASimpleModel(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		b := pipeline.NewBatch()
		for i := range 1 + random.IntN(12) {
			if random.IntN(3) == 0 {
				b.Share(fmt.Sprint("h", random.IntN(4)), fmt.Append(nil, i))
			}
			b.Add(fmt.Append(nil, i))
		}
		for round := range 3 {
			before := agenttest.EventsOf(b)
			want := make([][]agenttest.Event, len(before))
			wantFailed := map[int]bool{}
			var chosen []int
			step := batches.Filter{Name: fmt.Sprint(round), When: func(e pipeline.Event) bool {
				want[e.Index()] = []agenttest.Event{before[e.Index()]}
				if random.IntN(4) == 0 {
					return false
				}
				chosen = append(chosen, e.Index())
				return true
			}}
			dropped := map[int]bool{}
			step.Interceptor = interceptorFunc(func(b *pipeline.Batch) error {
				for range random.IntN(30) {
					i := random.IntN(b.Len())
					e := b.At(i)
					at := chosen[i]
					switch random.IntN(12) {
					case 0:
						e.Drop()
						dropped[at] = true
					case 1:
						e.Fail("no")
						wantFailed[at] = true
					case 2, 3:
						child := want[at][0]
						child.Body = "child"
						child.NoBody = false
						edit(random, e.Emit([]byte("child")), &child)
						want[at] = append(want[at], child)
					default:
						edit(random, e, &want[at][0])
					}
				}
				return nil
			})
			result, err := step.Apply(t.Context(), b)

			for at := range want {
				if wantFailed[at] {
					want[at] = nil
				} else if dropped[at] {
					want[at] = want[at][1:]
				}
			}
			copied := pipeline.NewBatch()
			copied.Append(b, 0, b.Len())
			got := agenttest.EventsOf(copied)
			if err != nil || !reflect.DeepEqual(withoutIDs(got), withoutIDs(slices.Concat(want...))) || copied.Size() != b.Size() {
				t.Fatalf("seed %d: got %v (%v), want %v", seed, got, err, want)
			}
			if len(before)+result.Added != len(got)+result.Filtered+len(result.Failures) || len(result.Failures) != len(wantFailed) {
				t.Fatalf("seed %d: %d became %d, with %+v", seed, len(before), len(got), result)
			}
			for _, f := range result.Failures {
				if !reflect.DeepEqual(agenttest.EventOf(f.Event), before[f.Index]) {
					t.Fatalf("seed %d: the dead letter %v is not the event that entered", seed, agenttest.EventOf(f.Event))
				}
			}
			ids := map[pipeline.ID]bool{}
			for _, e := range got {
				ids[e.ID] = true
			}
			if len(ids) != len(got) {
				t.Fatalf("seed %d: ids clash in %v", seed, got)
			}
		}
		b.Release()
	}
}

func TestAnErrorUndoesAStep(t *testing.T) {
	b := agenttest.Batch(agenttest.Event{Body: "a", Headers: map[string]string{"k": "v"}})
	before := agenttest.EventsOf(b)
	_, err := batches.Filter{Interceptor: interceptorFunc(func(b *pipeline.Batch) error {
		b.At(0).SetHeader("k", []byte("changed"))
		b.At(0).Emit([]byte("child"))
		b.At(0).Fail("no")
		return errors.New("not now")
	})}.Apply(t.Context(), b)
	if got := agenttest.EventsOf(b); err == nil || !reflect.DeepEqual(got, before) || len(b.Failures()) > 0 {
		t.Errorf("after %v the batch holds %v", err, got)
	}
}

// Sinks discard repeats by these ids, so they must be the same in every release.
func TestIDsNeverChange(t *testing.T) {
	origin := pipeline.DeriveID("source", "", "origin")
	b := agenttest.Batch(agenttest.Event{Body: "parent", ID: origin.At(20)})
	apply(t, "interceptor split", b, func(e pipeline.Event) { e.Emit([]byte("twin")); e.Emit([]byte("twin")) })
	var got []string
	for e := range b.All() {
		got = append(got, e.ID().String())
	}
	if want := []string{"d336e479487f6c9dc073d36f2fcdf9e3", "1e09efb26bc0c3667b607c9dc4d7642e", "bfeeae8ed6497aea70505c5e3d2ae968"}; !slices.Equal(got, want) {
		t.Errorf("the ids are %q, want %q", got, want)
	}
	if parsed, err := pipeline.ParseID([]byte(got[0])); err != nil || parsed != origin.At(20) {
		t.Errorf("ParseID: %v, %v", parsed, err)
	}
	if pipeline.DeriveID("ab", "c") == pipeline.DeriveID("a", "bc") {
		t.Error("the parts of an id run together")
	}
}

func TestALaterChoiceOfChannelsReplacesAnEarlier(t *testing.T) {
	b := agenttest.Batch(agenttest.Lines("rerouted", "kept", "astray")...)
	batches.SetChannels(b, []string{"a", "b", "c"})
	apply(t, "first", b, func(e pipeline.Event) { e.Route("a") })
	result := apply(t, "second", b, func(e pipeline.Event) {
		switch string(e.Body()) {
		case "rerouted":
			e.Route("b")
			e.RouteOptional("b")
			e.RouteOptional("c")
		case "astray":
			e.Route("d")
		}
	})
	var got []uint64
	for e := range b.All() {
		required, optional := batches.Routes(e)
		got = append(got, required, optional)
	}
	if !slices.Equal(got, []uint64{2, 4, 1, 0}) || len(result.Failures) != 1 || !strings.Contains(result.Failures[0].Reason, `"d"`) {
		t.Errorf("routes %v, result %+v", got, result)
	}
}

func TestTooManyHeadersFailTheEventButLeaveRoomForADeadLetter(t *testing.T) {
	b := agenttest.Batch(agenttest.Lines("a")...)
	for i := range pipeline.MaxHeaders {
		b.At(0).SetHeader(fmt.Sprint(i), nil)
	}
	b.At(0).SetHeader(flat.DeadReason, []byte("why"))
	if len(b.Failures()) > 0 {
		t.Fatal("a full event cannot become a dead letter")
	}
	b.At(0).SetHeader("more", nil)
	if len(b.Failures()) != 1 {
		t.Fatal("there is no limit")
	}
}

func TestFillingABatchAllocatesNothingPerEvent(t *testing.T) {
	body := make([]byte, 200)
	b := pipeline.NewBatch()
	into := pipeline.NewBatch()
	b.Share("file", []byte("app.log"))
	if n := testing.AllocsPerRun(1, func() {
		for range 10_000 {
			b.Add(body).SetHeader("offset", body[:4])
		}
		into.Append(b, 0, b.Len())
	}); n > 100 {
		t.Errorf("%v allocations", n)
	}
}
