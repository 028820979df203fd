//go:build integration

package conformance

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/filters/builtin/edit"
	"github.com/sluice-stream/sluice/pipeline"
)

// jobBody takes a status and a request's number.
const jobBody = `{"time":"2026-01-02T03:04:05.678Z","level":"warn","app":"Checkout","host":"web-17.eu.example.com","status":%d,` +
	`"method":"POST","url":{"path":"/api/v2/cart/items","query":"id=%d"},"user":{"id":4503599627370,"plan":"pro"},` +
	`"took_ms":182.5,"bytes":5120,"cookie":"session=7f3c9a1be2d84c55","trace_id":"4bf92f3577b34da6a3ce929d0e0e4736",` +
	`"message":"upstream timed out while reading the response header"}`

// BenchmarkJob times the guests of filters/benchmark, and the edit interceptor at the same job. Every event that is
// timed meets the job's condition.
func BenchmarkJob(b *testing.B) {
	var objects, keys []event
	for i := range 10_000 {
		objects = append(objects, event{body: fmt.Sprintf(jobBody, 500+i%4, i)})
		keys = append(keys, event{body: fmt.Sprintf("request-%08d", i)})
	}
	for _, l := range languages {
		b.Run(l.name, func(b *testing.B) {
			module := l.module(b, "filters/benchmark/"+l.name)
			b.Run("edit", func(b *testing.B) { openEdit(b).measureJob(objects) })
			b.Run("paths", func(b *testing.B) { open(b, module, settings{"Params": params{"with": "paths"}}).measureJob(objects) })
			if l.name != "c" && l.name != "assemblyscript" { // which have no usual library
				b.Run("library", func(b *testing.B) { open(b, module, settings{"Params": params{"with": "library"}}).measureJob(objects) })
			}
			b.Run("state", func(b *testing.B) { open(b, module, settings{"Params": params{"with": "state"}}).measure(b, keys) })
			if l.name == "rust" {
				b.Run("steps", func(b *testing.B) { open(b, module, settings{"Params": params{"with": "steps"}}).measure(b, keys) })
			}
		})
	}
}

func openEdit(t testing.TB) host {
	const when = `body.status >= 400 && body.url.path != "/healthz"`
	keys, err := json.Marshal(settings{"Steps": []settings{
		{"When": when, "Set": "body.level", "To": `"error"`},
		{"Set": "body.user.flagged", "To": "true"},
		{"Remove": []string{"body.cookie"}},
	}})
	must(t, err)
	h := host{Interceptor: edit.Interceptor.New().(pipeline.Interceptor), t: t}
	must(t, json.Unmarshal(keys, h.Interceptor))
	must(t, h.Interceptor.(pipeline.Checker).Check(pipeline.NewEnv("edit", slog.New(slog.DiscardHandler))))
	return h
}

// measureJob first checks what becomes of an event. A library may change the order of its fields.
func (h host) measureJob(events []event) {
	edits := strings.NewReplacer(`"warn"`, `"error"`, `"pro"`, `"pro","flagged":true`, `"cookie":"session=7f3c9a1be2d84c55",`, "")
	out := h.run(events[0])[0]
	var got, want any
	must(h.t, json.Unmarshal([]byte(edits.Replace(events[0].body)), &want))
	if err := json.Unmarshal([]byte(out), &got); err != nil || !reflect.DeepEqual(got, want) {
		h.t.Fatalf("the job gives %s", out)
	}
	h.measure(h.t.(*testing.B), events)
}
