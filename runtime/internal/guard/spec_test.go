//go:build integration

package guard

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// TestSpecResultsDoNotChange plays the WebAssembly spec tests that ship in
// wazero's module twice, with and without the guard, and compares every outcome.
func TestSpecResultsDoNotChange(t *testing.T) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/tetratelabs/wazero").Output()
	if err != nil {
		t.Fatal(err)
	}
	root := filepath.Join(strings.TrimSpace(string(dir)), "internal", "integration_test", "spectest")
	compared := 0
	for _, suite := range []string{"v1", "v2", "tail-call", "extended-const"} {
		scripts, _ := filepath.Glob(filepath.Join(root, suite, "testdata", "*.json"))
		if len(scripts) == 0 {
			t.Fatalf("wazero has no spec tests in %s", suite)
		}
		for _, path := range scripts {
			t.Run(suite+"/"+filepath.Base(path), func(t *testing.T) {
				compared += compare(t, path, filepath.Join(root, "testdata", "spectest.wasm"))
			})
		}
	}
	t.Logf("compared %d outcomes", compared)
}

func compare(t *testing.T, path, prelude string) int {
	var script struct{ Commands []command }
	if err := json.Unmarshal(readFile(t, path), &script); err != nil {
		t.Fatal(err)
	}
	plain := newPlayer(t, prelude, false)
	guarded := newPlayer(t, prelude, true)
	for i, c := range script.Commands {
		c.Filename = filepath.Join(filepath.Dir(path), c.Filename)
		if i+1 < len(script.Commands) {
			c.As = script.Commands[i+1].As // wazero names a module when it instantiates it
		}
		want := plain.play(c)
		got := guarded.play(c)
		if got != want {
			t.Errorf("line %d: got %s, want %s", c.Line, got, want)
		}
	}
	return len(script.Commands)
}

type command struct {
	Type, Name, As, Filename string
	Line                     int
	Expected                 []value
	Action                   struct {
		Type, Module, Field string
		Args                []value
	}
}

type value struct {
	Type     string
	LaneType string `json:"lane_type"`
	Value    any
}

func (v value) words() []uint64 {
	number := func(text any) uint64 {
		n, _ := strconv.ParseUint(text.(string), 10, 64) // a null reference is 0
		return n
	}
	lanes, ok := v.Value.([]any)
	if !ok {
		return []uint64{number(v.Value)}
	}
	words := make([]uint64, 2)
	bits := 128 / len(lanes)
	for i, lane := range lanes {
		words[i*bits/64] |= number(lane) << (i * bits % 64)
	}
	return words
}

type player struct {
	t       *testing.T
	guarded bool
	runtime wazero.Runtime
	modules map[string]api.Module // the latest is also under ""
}

func newPlayer(t *testing.T, prelude string, guarded bool) *player {
	p := &player{t: t, guarded: guarded, runtime: newRuntime(t), modules: map[string]api.Module{}}
	if outcome := p.load(command{Filename: prelude, As: "spectest"}); outcome != "loaded" {
		t.Fatalf("the prelude was %s", outcome)
	}
	return p
}

func (p *player) play(c command) string {
	switch {
	case strings.HasSuffix(c.Filename, ".wasm"):
		return p.load(c)
	case c.Action.Type == "get":
		return fmt.Sprint(p.modules[c.Action.Module].ExportedGlobal(c.Action.Field).Get())
	case c.Action.Type == "invoke":
		return p.invoke(c)
	}
	return "nothing to run"
}

func (p *player) load(c command) string {
	ctx := p.t.Context()
	wasm := readFile(p.t, c.Filename)
	var err error
	if p.guarded {
		if wasm, err = Rewrite(ctx, wasm); err != nil {
			return "refused"
		}
	}
	compiled, err := p.runtime.CompileModule(ctx, wasm)
	if err != nil {
		return "refused"
	}
	m, err := p.runtime.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithName(c.As))
	if err == nil && m.ExportedFunction(Start) != nil {
		_, err = m.ExportedFunction(Start).Call(ctx)
	}
	if err != nil {
		return "not instantiated"
	}
	if c.Type == "module" {
		p.modules[""] = m
		p.modules[c.Name] = m
	}
	return "loaded"
}

func (p *player) invoke(c command) string {
	var args []uint64
	for _, arg := range c.Action.Args {
		args = append(args, arg.words()...)
	}
	results, err := p.modules[c.Action.Module].ExportedFunction(c.Action.Field).Call(p.t.Context(), args...)
	if err != nil {
		trap, _, _ := strings.Cut(err.Error(), "\n")
		return trap
	}
	word := 0
	for _, v := range c.Expected {
		switch v.Type {
		case "funcref":
			results[word] = min(results[word], 1) // an address, or null
		case "i32", "f32":
			results[word] &= 1<<32 - 1
		case "v128":
			word++
		}
		word++
	}
	return fmt.Sprint(results)
}

func readFile(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
