package batches_test

import (
	"context"
	"errors"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

// opaque is a filter that takes no drafts.
type opaque struct{ err error }

func (o opaque) Intercept(context.Context, *pipeline.Batch) error { return o.err }

type adder struct{ document.Shared }

func (adder) Intercept(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		root, _ := document.Of(e)
		root.Add([]byte("n"), document.Value("1"))
	}
	return nil
}

func hasA(e pipeline.Event) bool {
	root, _ := document.Of(e)
	return root.Member("a").Exists()
}

func TestWhenLeavesDocumentsUnprinted(t *testing.T) {
	b := agenttest.Batch(agenttest.Lines(`{"a":0}`, `{}`)...)
	apply := func(f batches.Filter, wantDrafts [2]bool) {
		t.Helper()
		_, err := f.Apply(t.Context(), b)
		for i, want := range wantDrafts {
			if _, got := flat.Event(b.At(i)).Draft(); got != want || err != nil {
				t.Fatalf("event %d has a draft: %v, %v", i, got, err)
			}
		}
	}
	apply(batches.Filter{Interceptor: adder{}, When: hasA}, [2]bool{true, true})
	apply(batches.Filter{Interceptor: opaque{}, When: hasA}, [2]bool{false, true})
	if got := string(b.At(0).Body()); got != `{"a":0,"n":1}` {
		t.Error(got)
	}
}

func TestAFailureOfWhenCountsOnlyOnceTheFilterWorks(t *testing.T) {
	b := agenttest.Batch(agenttest.Lines("good", "bad")...)
	f := batches.Filter{Interceptor: opaque{errors.New("down")}, Trace: 2, When: func(e pipeline.Event) bool {
		if string(e.Body()) == "bad" {
			e.Fail("undecided")
		}
		return true
	}}
	if _, err := f.Apply(t.Context(), b); err == nil || b.Len() != 2 {
		t.Fatal(err, b.Len())
	}
	f.Interceptor = opaque{}
	result, err := f.Apply(t.Context(), b)
	if err != nil || b.Len() != 1 || len(result.Failures) != 1 || result.Failures[0].Index != 1 || result.Effects[1].Reason != "undecided" {
		t.Errorf("%+v, %v", result, err)
	}
}
