//go:build integration

package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/runtime"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

type (
	params map[string]any
	// settings are keyed by the names of the wasm component's fields.
	settings map[string]any
)

// host is the agent's wasm component, with what it logs and counts.
type host struct {
	pipeline.Interceptor
	t   testing.TB
	env pipeline.Env
	log *bytes.Buffer
}

func tryOpen(t testing.TB, module string, changes settings) (host, error) {
	component := runtime.Interceptor
	key := "Module"
	if interpreter.ForFile(module) != nil {
		component = runtime.ScriptInterceptor
		key = "File"
	}
	h := host{Interceptor: component.New().(pipeline.Interceptor), t: t, log: &bytes.Buffer{}}
	h.env = pipeline.NewEnv("test", slog.New(slog.NewTextHandler(h.log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	h.env.CacheDir = workDir
	usual := settings{key: module, "OnError": "dead_letter", "Timeout": 60e9, "MemoryLimit": 256 << 20, "MaxOutput": 16 << 20}
	usualState := settings{"StateLimit": 256 << 20, "MaxAhead": 600e9, "Idle": 60e9}
	for _, s := range []settings{usual, usualState, changes} {
		text, err := json.Marshal(s)
		must(t, err)
		must(t, json.Unmarshal(text, h.Interceptor))
	}
	if err := h.Interceptor.(pipeline.Checker).Check(h.env); err != nil {
		return h, err
	}
	if err := h.Interceptor.(pipeline.Opener).Open(t.Context(), h.env); err != nil {
		return h, err
	}
	t.Cleanup(func() { must(t, h.Interceptor.(io.Closer).Close()) })
	return h, nil
}

func open(t testing.TB, module string, changes settings) host {
	t.Helper()
	h, err := tryOpen(t, module, changes)
	must(t, err)
	return h
}

// missing stands for the body of an event that has none.
const missing = "(missing)"

// An event also gets the header gone=1 when its action is "edit".
type event struct{ do, arg, body string }

// run returns the events that come out, as describe shows them, and then "failed: REASON" for each that failed.
func (h host) run(events ...event) []string {
	h.t.Helper()
	b := pipeline.NewBatch()
	for _, in := range events {
		body := []byte(in.body)
		if in.body == missing {
			body = nil
		}
		e := b.Add(body)
		if in.do != "" {
			e.SetHeader("do", []byte(in.do))
			e.SetHeader("arg", []byte(in.arg))
		}
		if in.do == "edit" {
			e.SetHeader("gone", []byte("1"))
		}
	}
	return h.apply(b)
}

// A request is an event with more headers, each written as name=value.
type request struct {
	event
	headers []string
}

func ask(do, arg, body string, headers ...string) request {
	return request{event{do, arg, body}, headers}
}

// send is like run, for requests. With none, it fires the timers that are due.
func (h host) send(requests ...request) []string {
	h.t.Helper()
	b := pipeline.NewBatch()
	for _, r := range requests {
		e := b.Add([]byte(r.body))
		for _, header := range append([]string{"do=" + r.do, "arg=" + r.arg}, r.headers...) {
			name, value, _ := strings.Cut(header, "=")
			e.SetHeader(name, []byte(value))
		}
	}
	return h.apply(b)
}

func (h host) apply(b *pipeline.Batch) []string {
	h.t.Helper()
	agenttest.SetChannels(b, []string{"a", "b", "all", "errors"})
	result, err := agenttest.Apply(h.t.Context(), h.Interceptor, b)
	must(h.t, err)
	out := describe(b)
	for _, failure := range result.Failures {
		out = append(out, "failed: "+failure.Reason)
	}
	return out
}

func (h host) counter(name string) int64 { return h.env.Metrics.Counter("filter_" + name).Load() }

var instructions = []string{"do", "arg", "value", "ttl", "then", "at"}

// describe shows each event as "body name=value >channel", less the headers that instruct the guest.
func describe(b *pipeline.Batch) (events []string) {
	for e := range b.All() {
		parts := []string{string(e.Body())}
		if e.Body() == nil {
			parts[0] = missing
		}
		for name, value := range e.Headers() {
			if !slices.Contains(instructions, string(name)) {
				parts = append(parts, fmt.Sprintf("%s=%s", name, value))
			}
		}
		slices.Sort(parts[1:])
		for i, channel := range b.Channels() {
			if required, _ := agenttest.Routes(e); required&(1<<i) != 0 {
				parts = append(parts, ">"+channel)
			}
		}
		events = append(events, strings.Join(parts, " "))
	}
	return events
}

// expect compares events exactly, except that a failure's reason need only contain the wanted one.
func expect(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		reason, fails := strings.CutPrefix(want, "failed: ")
		return got == want || fails && strings.HasPrefix(got, "failed: ") && strings.Contains(got, reason)
	}) {
		t.Errorf("got  %.300q\nwant %.300q", got[max(0, len(got)-8):], want[max(0, len(want)-8):])
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
