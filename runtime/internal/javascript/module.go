package javascript

import (
	"context"
	"errors"
	"sort"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/runtime/internal/bundle"
	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/script"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

// syntaxMemory is the memory limit for checking the syntax of a script, which does not run it.
const syntaxMemory = 1 << 30

// Build returns one module that holds a script, its imports and the interpreter. It checks the syntax, but runs nothing.
func Build(ctx context.Context, source script.Source, env script.Env) ([]byte, error) {
	p, engine, err := load(ctx, source, bundle.AnyFile, env)
	if err != nil {
		return nil, err
	}
	limits := sandbox.Config{MemoryLimit: syntaxMemory, MemoryUsed: new(atomic.Int64), Log: sandbox.NewLog(env.Log, new(atomic.Int64))}
	vm, err := p.engine.Start(ctx, quickjs.Config{Sandbox: limits, Zone: time.UTC})
	if err != nil {
		return nil, err
	}
	defer vm.Close()
	err = vm.Do(ctx, func() error {
		_, err := p.define(vm)
		return err
	})
	if err != nil {
		return nil, err
	}
	return p.bundle.Pack(engine)
}

// FromModule returns the script in a module that [Build] has made, or nil for any other module.
func FromModule(ctx context.Context, wasm []byte, env script.Env) (script.Program, error) {
	engine, bundled, err := bundle.Unpack(wasm)
	if engine == nil || err != nil {
		return nil, err
	}
	if !interpreter.JavaScript.Is(engine) { // another release of Sluice built it, so use this one's
		if engine, _, err = interpreter.JavaScript.Module(); err != nil {
			return nil, err
		}
	}
	return newProgram(ctx, bundled, engine, env)
}

// define compiles the bundle, and returns the function that runs it. The engine finds mistakes that the bundler does
// not, such as a malformed regular expression.
func (p *program) define(vm *quickjs.VM) (quickjs.Value, error) {
	function, mistake := vm.Eval(bundle.File, p.bundle.Code)
	if mistake == nil {
		return function, nil
	}
	// The engine gives no place for such a mistake, so find the fewest lines that cause it.
	lines := strings.SplitAfter(p.bundle.Code, "\n")
	line := sort.Search(len(lines), func(count int) bool {
		_, err := vm.Eval(bundle.File, strings.Join(lines[:count], ""))
		return errors.Is(err, mistake)
	})
	if origin := p.origins.OfLine(line); origin != "" {
		return function, errors.New(origin + ": " + mistake.Error())
	}
	return function, mistake
}
