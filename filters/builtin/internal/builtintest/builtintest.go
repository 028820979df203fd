// Package builtintest runs an interceptor from its keys, for the tests of the built-in ones.
package builtintest

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// Docs is the page that shows every sample, as seen from a package's tests.
const Docs = "../../../docs/interceptors.md"

// ParserDocs is like [Docs], for the parsers that have a page of their own.
const ParserDocs = "../../../docs/parsers.md"

// H is an event's headers.
type H = map[string]string

func open(t testing.TB, d pipeline.Definition, keys string) (pipeline.Interceptor, error) {
	t.Helper()
	return openIn(t, pipeline.NewEnv(d.Type, slog.New(slog.DiscardHandler)), d, keys)
}

func openIn(t testing.TB, env pipeline.Env, d pipeline.Definition, keys string) (pipeline.Interceptor, error) {
	t.Helper()
	var table map[string]any
	if _, err := toml.Decode(keys, &table); err != nil {
		t.Fatal(err)
	}
	return admin.OpenInterceptor(t.Context(), d, table, env)
}

// Step opens an interceptor with the keys, which are TOML.
func Step(t testing.TB, d pipeline.Definition, keys string) admin.Filter {
	t.Helper()
	interceptor, err := open(t, d, keys)
	if err != nil {
		t.Fatal(err)
	}
	return admin.Filter{Name: d.Type, Interceptor: interceptor}
}

// Refuses fails the test unless the keys are a mistake whose message has each part.
func Refuses(t testing.TB, d pipeline.Definition, keys string, parts ...string) {
	t.Helper()
	_, err := open(t, d, keys)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s\ngot %v, want an error with %q", keys, err, part)
		}
	}
}

// Run returns the events that come out, and the reasons of those that failed. Any state starts empty.
func Run(t testing.TB, step admin.Filter, events ...agenttest.Event) (out []agenttest.Event, reasons []string) {
	t.Helper()
	b := agenttest.Batch(events...)
	defer b.Release()
	result, err := admin.NewStandalone(step, new(pipeline.Metrics)).Apply(t.Context(), b)
	if err != nil {
		t.Fatal(err)
	}
	for _, failure := range result.Failures {
		reasons = append(reasons, failure.Reason)
	}
	return agenttest.EventsOf(b), reasons
}

// Case is an event and what should become of it.
type Case struct {
	In        string
	InHeaders H
	// Body is wanted in place of In, unless it is empty.
	Body    string
	Headers H
	// Fails is part of the reason.
	Fails   string
	Dropped bool
}

// Check sends the cases through an interceptor, all in one batch.
func Check(t testing.TB, d pipeline.Definition, keys string, cases ...Case) {
	t.Helper()
	var in, want []agenttest.Event
	var failures []string
	for _, c := range cases {
		in = append(in, agenttest.Event{Body: c.In, Headers: c.InHeaders})
		if c.Body == "" {
			c.Body = c.In
		}
		if c.Fails != "" {
			failures = append(failures, c.Fails)
		} else if !c.Dropped {
			want = append(want, agenttest.Event{Body: c.Body, Headers: c.Headers})
		}
	}
	got, reasons := Run(t, Step(t, d, keys), in...)
	same := func(a, b agenttest.Event) bool { return a.Body == b.Body && maps.Equal(a.Headers, b.Headers) }
	if !slices.EqualFunc(got, want, same) || !slices.EqualFunc(reasons, failures, strings.Contains) {
		t.Errorf("%s\n got %v, failures %q\nwant %v, failures %q", keys, got, reasons, want, failures)
	}
}

// Benchmark measures an interceptor on batches of 1,000 copies of an event.
func Benchmark(b *testing.B, d pipeline.Definition, keys string, event agenttest.Event) {
	step := Step(b, d, keys)
	events := agenttest.Batch(slices.Repeat([]agenttest.Event{event}, 1000)...)
	b.ReportAllocs()
	for b.Loop() {
		batch := pipeline.NewBatch()
		batch.Append(events, 0, events.Len())
		if result, err := step.Apply(b.Context(), batch); err != nil || len(result.Failures) > 0 {
			b.Fatal(err, len(result.Failures))
		}
		batch.Release()
	}
}
