package edit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// splitOf returns each event that comes of some bodies, as its header h and its body.
func splitOf(t *testing.T, steps string, bodies ...string) (got []string) {
	t.Helper()
	var in []agenttest.Event
	for _, body := range bodies {
		in = append(in, agenttest.Event{Body: body, Headers: bt.H{"h": "-"}})
	}
	out, reasons := bt.Run(t, bt.Step(t, Interceptor, "steps = ["+steps+"]"), in...)
	for _, e := range out {
		got = append(got, e.Headers["h"]+e.Body)
	}
	return append(got, reasons...)
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		steps    string
		in, want []string
	}{
		{
			`{ set = "body.n", to = 1 }, { split = "body.o.l" }`,
			[]string{`{"o":{"l":[1.0, {"a":null}],"z":1}}`, `{"o":{"l":[]}}`, `{"o":{"l":"x"}}`},
			[]string{`-{"o":{"l":1.0,"z":1},"n":1}`, `-{"o":{"l":{"a":null},"z":1},"n":1}`, `-{"o":{"l":[]},"n":1}`, `-{"o":{"l":"x"},"n":1}`},
		},
		{
			`{ split = "body.l" }, { drop = true, when = "body.l == 2" }, { set = "headers.h", to = "body.l", when = "body.l == 1" }`,
			[]string{`{"l":[0],"l":[1,2,3]}`},
			[]string{`1{"l":1}`, `-{"l":3}`},
		},
		{
			`{ split = "body" }, { split = "body.l" }, { unwrap = "body.l" }`,
			[]string{`[{"l":[1,2]},"a\tb",{"l":[3]}]`, `[4]`},
			[]string{"-1", "-2", "-a\tb", "-3", "-4"},
		},
		{
			`{ split = "body" }, { fail = "no", when = "body == 2" }`,
			[]string{`[1,2,3]`, `[4]`},
			[]string{"-4", "step 2 (fail): no"},
		},
	} {
		if got := splitOf(t, c.steps, c.in...); !slices.Equal(got, c.want) {
			t.Errorf("%s\n got %q\nwant %q", c.steps, got, c.want)
		}
	}
}

func TestSplitEventsKeepTheirIDsWhateverOtherStepsAdd(t *testing.T) {
	idsWith := func(stamp int) (ids []string) {
		filter := bt.Step(t, Interceptor, fmt.Sprintf(`steps = [{ set = "body.a", to = %d }, { split = "body.l" }, { set = "body.b", to = %[1]d }]`, stamp))
		b := pipeline.NewBatch()
		defer b.Release()
		for position := range int64(2) {
			b.Add([]byte(`{"l":[1,1]}`)).SetID(pipeline.DeriveID("file").At(position))
		}
		if _, err := filter.Apply(t.Context(), b); err != nil {
			t.Fatal(err)
		}
		for e := range b.All() {
			ids = append(ids, e.ID().String())
		}
		return ids
	}
	ids := idsWith(1)
	distinct := slices.Compact(slices.Sorted(slices.Values(ids)))
	if again := idsWith(2); len(distinct) != 4 || !slices.Equal(ids, again) {
		t.Errorf("got %v, and then %v", ids, again)
	}
	if ids[0] != "9f58e36fab3ca01b8a077f3cf8466082" {
		t.Errorf("ids are stored, but the first is now %s", ids[0])
	}
}

func TestASplitThatWouldFillMemoryFailsBeforeItStarts(t *testing.T) {
	body := `{"big":"` + strings.Repeat("x", 1<<20) + `","l":[` + strings.Repeat("0,", 100_000) + `0]}`
	b := agenttest.Batch(agenttest.Event{Body: body})
	defer b.Release()
	result, err := bt.Step(t, Interceptor, `steps = [{ split = "body.l" }]`).Apply(t.Context(), b)
	if err != nil || len(result.Failures) != 1 || !strings.Contains(result.Failures[0].Reason, "remove large fields") || b.Memory() > 3*len(body) {
		t.Errorf("got %d failures, %d bytes, %v", len(result.Failures), b.Memory(), err)
	}
}

func TestManySplitsDivideTheBatch(t *testing.T) {
	event := agenttest.Event{Body: `{"big":"` + strings.Repeat("x", 10_000) + `","l":[` + strings.Repeat("0,", 99) + `0]}`}
	b := agenttest.Batch(slices.Repeat([]agenttest.Event{event}, 100)...)
	defer b.Release()
	filter := bt.Step(t, Interceptor, `steps = [{ split = "body.l" }]`)
	filter.Divisible = func(pipeline.Event) bool { return true }
	result, err := filter.Apply(t.Context(), b)
	if err != nil || result.Rest == nil {
		t.Fatalf("the batch was not divided: %v", err)
	}
	if b.Len()+100*result.Rest.Len() != 100*100 || b.Memory() > 16<<20 {
		t.Errorf("got %d events in %d bytes, and %d are left", b.Len(), b.Memory(), result.Rest.Len())
	}
}
