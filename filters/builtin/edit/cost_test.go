package edit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

const accessLog = `{"time":"2026-01-02T03:04:05.678Z","lvl":"warn","app":"Checkout","host":"web-17.eu.example.com","status":503,` +
	`"method":"POST","url":{"path":"/api/v2/cart/items","query":"id=8841"},"user":{"id":9007199254740993,"plan":"pro"},` +
	`"took_ms":182.5,"bytes":5120,"cookie":"session=7f3c9a1be2d84c55","trace_id":"4bf92f3577b34da6a3ce929d0e0e4736",` +
	`"message":"upstream timed out while reading the response header"}`

var tenSteps = []string{
	`{ drop = true, when = 'body.status < 400 && body.url.path == "/healthz"' }`,
	`{ rename = "body.lvl", to = "body.log.level" }`,
	`{ rename = "body.took_ms", to = "body.duration" }`,
	`{ set = "body.app", to = "lower(body.app)" }`,
	`{ set = "body.env", to = '"production"', when = "body.log.level != nil" }`,
	`{ copy = "body.user.id", to = "headers.key" }`,
	`{ remove = ["body.cookie", "body.debug_*", "headers.x-*"] }`,
	`{ mask = "body.**.plan" }`,
	`{ mask = "body.url", pattern = '\d{4}' }`,
	`{ replace_dots = "body" }`,
}

func filterOf(t testing.TB, steps ...string) admin.Filter {
	t.Helper()
	return bt.Step(t, Interceptor, "steps = ["+strings.Join(steps, ",")+"]")
}

func applyAll(t testing.TB, b *pipeline.Batch, filters ...admin.Filter) {
	for _, filter := range filters {
		if result, err := filter.Apply(t.Context(), b); err != nil || len(result.Failures) > 0 {
			t.Fatal(err, len(result.Failures))
		}
	}
}

// Each parse adds an index of the body to the batch's memory, and each print a copy of the body. With a wide body,
// all else is small beside those.
func TestTenStepsMakeOneParseAndOnePrint(t *testing.T) {
	var wide strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&wide, `"field_%d":"some text that is long enough to count",`, i)
	}
	body := "{" + wide.String() + accessLog[1:]
	growth := func(filters ...admin.Filter) (edited, printed int) {
		b := agenttest.Batch(agenttest.Event{Body: body})
		defer b.Release()
		start := b.Memory()
		applyAll(t, b, filters...)
		edited = b.Memory() - start
		b.Size() // prints, as a channel does, and frees the index
		return edited, b.Memory() - start
	}
	oneIndex, _ := growth(filterOf(t, tenSteps[0]))
	var apart []admin.Filter
	for _, step := range tenSteps {
		apart = append(apart, filterOf(t, step))
	}
	for _, filters := range [][]admin.Filter{{filterOf(t, tenSteps...)}, apart} {
		edited, printed := growth(filters...)
		parses := edited / oneIndex
		prints := printed / len(body)
		if parses != 1 || prints != 1 {
			t.Errorf("%d interceptors made %d parses and %d prints", len(filters), parses, prints)
		}
	}
}

// onBatchOf returns a function that edits and prints a batch of access logs.
func onBatchOf(t testing.TB, count int, filter admin.Filter) func() {
	events := agenttest.Batch(slices.Repeat([]agenttest.Event{{Body: accessLog, Headers: bt.H{"x-a": "1"}}}, count)...)
	return func() {
		b := pipeline.NewBatch()
		b.Append(events, 0, count)
		applyAll(t, b, filter)
		b.Size()
		b.Release()
	}
}

func TestStepsAllocateNothingForEachEvent(t *testing.T) {
	const count = 1000
	steps := slices.DeleteFunc(slices.Clone(tenSteps), func(step string) bool {
		// What a function allocates is not the step's doing, and under the race detector a pattern's pool drops matchers.
		return strings.Contains(step, "lower(") || strings.Contains(step, "pattern")
	})
	if got := testing.AllocsPerRun(3, onBatchOf(t, count, filterOf(t, steps...))); got > count/4 {
		t.Errorf("a batch of %d events makes %v allocations", count, got)
	}
}

func benchmark(b *testing.B, steps ...string) {
	const count = 1000
	run := onBatchOf(b, count, filterOf(b, steps...))
	b.ReportAllocs()
	for b.Loop() {
		run()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/event")
}

func BenchmarkAConditionAndThreeEdits(b *testing.B) {
	benchmark(b, `{ drop = true, when = 'body.status >= 400 && body.url.path == "/healthz"' }`,
		`{ rename = "body.lvl", to = "body.log.level" }`, `{ set = "body.app", to = "lower(body.app)" }`, `{ remove = "body.cookie" }`)
}

func BenchmarkTenSteps(b *testing.B) { benchmark(b, tenSteps...) }
