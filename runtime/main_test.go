package runtime

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	w "github.com/sluice-stream/sluice/runtime/internal/wasmtest"
)

// guestPath and programPath are the folders of testdata, compiled, and cacheDir is where all tests keep their machine code.
var guestPath, programPath, cacheDir string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "sluice-runtime")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	guestPath = filepath.Join(dir, "guest.wasm")
	programPath = filepath.Join(dir, "program.wasm")
	cacheDir = filepath.Join(dir, "cache")
	guest := compile(guestPath, "-buildmode=c-shared", "./testdata/guest")
	program := compile(programPath, "./testdata/program")
	m.Run()
	goruntime.KeepAlive(guest) // so that no test loads them again
	goruntime.KeepAlive(program)
}

func compile(path string, args ...string) *sandbox.Module {
	build := exec.Command("go", append([]string{"build", "-o", path}, args...)...)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build %s: %v\n%s", path, err, out))
	}
	module, err := sandbox.Load(context.Background(), path, filepath.Join(cacheDir, "wasm"), slog.Default(), reactor.Imports...)
	if err != nil {
		panic(err)
	}
	return module
}

// shortTimeout is for tests that wait for one. It is still ample for one event on a busy machine.
const shortTimeout = 500 * time.Millisecond

// A rig is a filter with its Env. It starts out configured for the Go guest.
type rig struct {
	*filter
	t   testing.TB
	env pipeline.Env
}

func newRig(t testing.TB) rig {
	env := pipeline.NewEnv("test", slog.New(slog.DiscardHandler))
	env.CacheDir = cacheDir
	return rig{t: t, env: env, filter: &filter{
		Module: pipeline.Path(guestPath), Format: "text",
		sandboxed: sandboxed{OnError: "dead_letter", Timeout: time.Minute, MemoryLimit: 64 << 20, MaxOutput: 1 << 20},
	}}
}

func (r rig) open() rig {
	r.t.Helper()
	if err := r.Check(r.env); err != nil {
		r.t.Fatal(err)
	}
	if err := r.Open(r.t.Context(), r.env); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = r.Close() })
	return r
}

func (r rig) try(b *pipeline.Batch) (agenttest.Result, error) {
	return agenttest.Apply(r.t.Context(), r.filter, b)
}

func (r rig) apply(b *pipeline.Batch) agenttest.Result {
	r.t.Helper()
	result, err := r.try(b)
	if err != nil {
		r.t.Fatal(err)
	}
	return result
}

// run returns the events that come out for some bodies, as describe shows them.
func (r rig) run(bodies ...string) []string {
	r.t.Helper()
	b := batchOf(bodies...)
	r.apply(b)
	return describe(b)
}

func (r rig) metric(name string) int64 { return r.env.Metrics.Counter(name).Load() }

func batchOf(bodies ...string) *pipeline.Batch {
	b := pipeline.NewBatch()
	for _, body := range bodies {
		b.Add([]byte(body))
	}
	return b
}

// describe shows each event as "body name=value >channel".
func describe(b *pipeline.Batch) (events []string) {
	for e := range b.All() {
		text := string(e.Body())
		if e.Body() == nil {
			text = "(missing)"
		}
		for name, value := range e.Headers() {
			text += fmt.Sprintf(" %s=%s", name, value)
		}
		for i, channel := range b.Channels() {
			if required, _ := agenttest.Routes(e); required&(1<<i) != 0 {
				text += " >" + channel
			}
		}
		events = append(events, text)
	}
	return events
}

func numbered(prefix string, n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprint(prefix, " ", i))
	}
	return lines
}

func expect(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %d: %.300s\nwant %d: %.300s", len(got), fmt.Sprintf("%q", got), len(want), fmt.Sprintf("%q", want))
	}
}

// tiny returns a filter that keeps every event, less or plus the given functions. One with no code is left out.
func tiny(changes ...w.Func) w.Module {
	m := w.Module{Pages: 31, Funcs: []w.Func{
		{Name: "sluice_abi_v1", Results: 1, Code: w.Const(0)},
		{Name: "sluice_buffer", Params: 1, Results: 1, Code: w.Const(1024)},
		{Name: "sluice_init", Params: 2},
		{Name: "sluice_process", Params: 2},
	}}
	for _, change := range changes {
		m.Funcs = slices.DeleteFunc(m.Funcs, func(f w.Func) bool { return f.Name == change.Name })
		if change.Code != "" {
			m.Funcs = append(m.Funcs, change)
		}
	}
	return m
}

func tempFile(t testing.TB, content []byte) pipeline.Path {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return pipeline.Path(path)
}
