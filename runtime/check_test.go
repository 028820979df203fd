package runtime

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	w "github.com/sluice-stream/sluice/runtime/internal/wasmtest"
)

func expectMistake(r rig, key, want string) {
	r.t.Helper()
	err := r.Check(r.env)
	if mistake, ok := errors.AsType[*pipeline.KeyError](err); !ok || mistake.Key != key || !strings.Contains(err.Error(), want) {
		r.t.Errorf("got %v\nwant %q under %s", err, want, key)
	}
}

func TestCheckRefusesAModule(t *testing.T) {
	importing := func(i w.Import) w.Module {
		m := tiny()
		m.Imports = []w.Import{i}
		return m
	}
	setting := func(field, value int32) w.Module {
		return tiny(w.Func{Name: "sluice_init", Params: 2, Code: w.Const(field) + w.Const(value) + w.Store})
	}
	spinAtStart := tiny(w.Func{Name: "spin", Code: w.Forever("")})
	huge := tiny()
	spinAtStart.Start = "spin"
	huge.Pages = 2047

	for _, c := range []struct {
		module w.Module
		want   string
	}{
		{w.Module{}, "not a filter"},
		{tiny(w.Func{Name: "sluice_abi_v1"}, w.Func{Name: "sluice_abi_v2", Code: w.Unreachable}), `ABI version "2"`},
		{tiny(w.Func{Name: "sluice_process"}), "does not export sluice_process"},
		{tiny(w.Func{Name: "sluice_init", Code: w.Unreachable}), "declare it as (i32, i32) -> ()"},
		{tiny(w.Func{Name: "_start", Code: w.Unreachable}), "-buildmode=c-shared"},
		{importing(w.Import{Module: "env", Name: "fetch"}), `imports "env.fetch"`},
		{importing(w.Import{Module: "sluice", Name: "now"}), "declare it as () -> (i64)"},
		{huge, "starts with 128 MiB of memory; raise memory_limit"},
		{tiny(w.Func{Name: "sluice_abi_v1", Results: 1, Code: w.Const(-4)}), "bad control block"},
		{tiny(w.Func{Name: "sluice_buffer", Params: 1, Results: 1, Code: w.Const(-8)}), "bad input buffer"},
		{setting(12, 8), "flags 0x8"},
		{setting(16, 1000), "does not export sluice_tick"},
		{spinAtStart, "timed out"},
		{tiny(w.Func{Name: "_initialize", Code: w.Forever("")}), "timed out"},
		{tiny(w.Func{Name: "sluice_init", Params: 2, Code: w.Forever("")}), "timed out"},
	} {
		r := newRig(t)
		r.Module = tempFile(t, c.module.Bytes())
		if c.want == "timed out" {
			r.Timeout = time.Millisecond
		}
		expectMistake(r, "module", c.want)
	}
}

func TestCheckRefusesSettings(t *testing.T) {
	dir := pipeline.Path(t.TempDir())
	for _, c := range []struct {
		change    func(*filter)
		key, want string
	}{
		{func(f *filter) { f.Module = dir + "/absent.wasm" }, "module", "does not exist"},
		{func(f *filter) { f.Module = dir }, "module", "is not a file"},
		{func(f *filter) { f.Module = tempFile(t, []byte("fn main() {}")) }, "module", "not a WebAssembly module"},
		{func(f *filter) { f.Params = map[string]any{"refuse": "rate is required"} }, "params", "rate is required"},
		{func(f *filter) { f.Params = map[string]any{"rate": math.NaN()} }, "params.rate", "write it as a string"},
		{func(f *filter) { f.Files = map[string]pipeline.Path{"t": dir + "/absent"} }, "files.t", "absent"},
		{func(f *filter) { f.Files = map[string]pipeline.Path{"t": dir} }, "files.t", "not a regular file"},
		{func(f *filter) { f.Env = map[string]pipeline.Secret{"A=B": ""} }, "env.A=B", "needs a name"},
	} {
		r := newRig(t)
		c.change(r.filter)
		expectMistake(r, c.key, c.want)
	}
}

func TestFiltersShareCompiledCode(t *testing.T) {
	a := newRig(t)
	b := newRig(t)
	a.Module = tempFile(t, tiny().Bytes())
	b.Module = tempFile(t, tiny().Bytes())
	if a.open().module != b.open().module {
		t.Error("the same bytes were compiled twice")
	}
}
