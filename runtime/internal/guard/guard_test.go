package guard

import (
	"context"
	"runtime"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	w "github.com/sluice-stream/sluice/runtime/internal/wasmtest"
)

func newRuntime(t testing.TB) wazero.Runtime {
	r := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfig().WithCoreFeatures(Features))
	t.Cleanup(func() { _ = r.Close(context.Background()) })
	return r
}

func instantiate(t *testing.T, m w.Module) api.Module {
	t.Helper()
	guarded, err := Rewrite(t.Context(), m.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	instance, err := newRuntime(t).Instantiate(t.Context(), guarded)
	if err != nil {
		t.Fatal(err)
	}
	return instance
}

func running(code string) w.Module { return w.Module{Funcs: []w.Func{{Name: "run", Code: code}}} }

func TestEndlessWorkLetsTheCollectorInAndStops(t *testing.T) {
	const pages = 1024
	everything := w.Const(0) + w.Const(1) + w.Const(pages<<16)
	callTree := w.Module{} // 2^60 calls, with no loop and no recursion
	for i := range 60 {
		callTree.Funcs = append(callTree.Funcs, w.Func{Name: "run" + strings.Repeat("_", i), Code: w.Call(i+1) + w.Call(i+1)})
	}
	callTree.Funcs = append(callTree.Funcs, w.Func{Name: "leaf"})

	for name, m := range map[string]w.Module{
		"loop":       running(w.Forever("")),
		"tail calls": running(w.TailCall(0)),
		"call tree":  callTree,
		"fill":       running(w.Forever(everything + w.MemoryFill)),
		"copy":       running(w.Forever(everything + w.MemoryCopy)),
		"table":      running(w.Forever(w.NullFunc + w.Const(1<<16) + w.TableGrow + w.Drop)),
	} {
		t.Run(name, func(t *testing.T) {
			m.Pages = pages
			m.Table = true
			instance := instantiate(t, m)
			done := make(chan error)
			go func() {
				_, err := instance.ExportedFunction("run").Call(t.Context())
				done <- err
			}()
			for instance.ExportedGlobal(Fuel).Get() == fuelPerTick {
				runtime.Gosched()
			}
			runtime.GC()
			instance.ExportedGlobal(Stop).(api.MutableGlobal).Set(1)
			if err := <-done; err == nil || !strings.Contains(err.Error(), "unreachable") {
				t.Fatalf("got %v, want a trap", err)
			}
		})
	}
}

func TestFuelFollowsWork(t *testing.T) {
	for name, c := range map[string]struct {
		code string
		want uint64
	}{
		"a small leaf is free":      {w.Const(1) + w.Drop, 0},
		"a large leaf is not":       {strings.Repeat(w.Const(1)+w.Drop, 200), 1401},
		"a small fill is free":      {w.Const(0) + w.Const(0) + "\x41\x08" + w.MemoryFill, 0},
		"a large fill pays by size": {w.Const(0) + w.Const(0) + w.Const(40_000) + w.MemoryFill, 10_000},
	} {
		instance := instantiate(t, running(c.code))
		if _, err := instance.ExportedFunction("run").Call(t.Context()); err != nil {
			t.Fatal(err)
		}
		if burnt := fuelPerTick - instance.ExportedGlobal(Fuel).Get(); burnt != c.want {
			t.Errorf("%s: burnt %d, want %d", name, burnt, c.want)
		}
	}
}

func TestTablesStopGrowing(t *testing.T) {
	grow := instantiate(t, w.Module{Table: true, Funcs: []w.Func{
		{Name: "grow", Params: 1, Results: 1, Code: w.NullFunc + w.Param(0) + w.TableGrow},
	}}).ExportedFunction("grow")
	for _, step := range []struct{ by, want int32 }{{MaxTableSize, 0}, {1, -1}} {
		got, err := grow.Call(t.Context(), uint64(step.by))
		if err != nil || int32(got[0]) != step.want {
			t.Fatalf("growing by %d gave %v, %v; want %d", step.by, got, err, step.want)
		}
	}
}

func TestStartFunctionWaitsForTheHost(t *testing.T) {
	m := running(w.Const(0) + w.Const(7) + w.Store)
	m.Start = "run"
	instance := instantiate(t, m)
	before, _ := instance.Memory().ReadByte(0)
	_, err := instance.ExportedFunction(Start).Call(t.Context())
	if after, _ := instance.Memory().ReadByte(0); before != 0 || after != 7 || err != nil {
		t.Fatalf("memory went from %d to %d, with error %v", before, after, err)
	}
}

func TestRefusals(t *testing.T) {
	whole := running("").Bytes()
	for _, c := range []struct {
		wasm []byte
		want string
	}{
		{nil, "not a WebAssembly module"},
		{[]byte("(module)"), "not a WebAssembly module"},
		{[]byte("\x00asm\x0d\x00\x01\x00"), "build for wasip1"},
		{whole[:len(whole)-1], "cut short"},
		// Elements, data and names that claim a length of 4 G.
		{[]byte(header + "\x09\x08\x01\x01\x00\xff\xff\xff\xff\x0f"), "damaged"},
		{[]byte(header + "\x0b\x07\x01\x01\xff\xff\xff\xff\x0f"), "damaged"},
		{[]byte(header + "\x00\x0c\x04name\x01\x05\xff\xff\xff\xff\x0f"), "damaged"},
		{running("\xfb\x00").Bytes(), "the instruction 0xfb"},
		{running("\xfc\x13").Bytes(), "the instruction 0xfc 19"},
		{running("\xfd\x80\x02").Bytes(), "relaxed SIMD"},
		{running("\xfe\x03\x00").Bytes(), "threads"},
		{running("\x08\x00").Bytes(), "exception handling"},
		{w.Module{Funcs: []w.Func{{Name: Stop}}}.Bytes(), "reserved"},
		// Each of these names something that only the rewritten module has.
		{running(w.Const(1) + "\x24\x00").Bytes(), "invalid WebAssembly"},
		{running(w.Call(1)).Bytes(), "invalid WebAssembly"},
	} {
		if _, err := Rewrite(t.Context(), c.wasm); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.wasm, err, c.want)
		}
	}
}

// FuzzModule checks that no bytes upset the rewriter, or make it write much more than it read.
func FuzzModule(f *testing.F) {
	f.Add(w.Module{
		Imports: []w.Import{{Module: "m", Name: "f"}}, Table: true, Start: "run",
		Funcs: []w.Func{{Name: "run", Code: w.Forever(w.Call(0))}},
	}.Bytes())
	f.Fuzz(func(t *testing.T, wasm []byte) {
		if out, _ := Rewrite(t.Context(), wasm); len(out) > 20*len(wasm)+200 {
			t.Fatalf("%d bytes became %d", len(wasm), len(out))
		}
	})
}

// FuzzCode checks that valid code stays valid.
func FuzzCode(f *testing.F) {
	f.Add(w.Forever(w.Param(0) + w.Param(0) + w.Param(0) + w.MemoryFill + w.Param(0) + w.Call(0)))
	f.Add("\x02\x40" + w.Param(0) + "\x0e\x01\x00\x00\x0b" + w.NullFunc + w.Param(0) + w.TableGrow + w.Drop)
	f.Add(w.Param(0) + "\xfd\x00\x00\x00\xfd\x15\x03" + w.TailCall(0))
	f.Fuzz(func(t *testing.T, code string) {
		guarded, err := Rewrite(t.Context(), w.Module{Table: true, Funcs: []w.Func{{Name: "f", Params: 1, Code: code}}}.Bytes())
		if err != nil {
			return
		}
		if err := validate(t.Context(), guarded); err != nil {
			t.Fatal(err)
		}
	})
}
