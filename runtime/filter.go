package runtime

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/javascript"
	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/program"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/script"
)

// filter is a component of type "wasm".
type filter struct {
	Module pipeline.Path `toml:"module,required" watch:"true"`
	sandboxed

	// Only for WASI programs.
	Args   []string                 `toml:"args"`
	Mounts map[string]pipeline.Path `toml:"mounts"`
	Format string                   `toml:"format" default:"text" enum:"text,json"`

	// Set by Check.
	module     *sandbox.Module
	script     script.Program // in place of module, if the file holds a script and its interpreter
	isProgram  bool           // it reads stdin and writes stdout, and does not speak the ABI
	startFiles []string       // those of opened that a program needs to start

	opened program.OpenedFiles
}

// Check compiles the module, and starts one instance to learn whether it accepts its params and what it declares.
func (f *filter) Check(env pipeline.Env) error {
	if err := errors.Join(f.load(env), f.checkSettings(), f.checkKindSettings()); err != nil {
		return err
	}
	if f.script != nil {
		return f.probe(env, scriptCode{f.script, &f.sandboxed}, "module")
	}
	err := f.probe(env, f, "module")
	f.startFiles = f.opened.Paths() // also after an error, which an edit to one of them may mend
	if err != nil {
		return err
	}
	if f.isProgram {
		f.traits.SingleInstance = true // a program cannot declare state, so it is taken to have some
	}
	return nil
}

func (f *filter) load(env pipeline.Env) error {
	wasm, err := sandbox.ReadModule(string(f.Module))
	if err != nil {
		return &pipeline.KeyError{Key: "module", Err: err}
	}
	if err := f.compile(context.Background(), wasm, env); err != nil {
		return pipeline.KeyErrorf("module", "%s: %w", f.Module, err)
	}
	if f.script != nil {
		return nil
	}
	f.isProgram = f.module.Exports()["_start"] == "() -> ()" && !reactor.DeclaresABI(f.module)
	if err := reactor.CheckExports(f.module); err != nil && !f.isProgram {
		return &pipeline.KeyError{Key: "module", Err: err}
	}
	return nil
}

// compile sets either script or module.
func (f *filter) compile(ctx context.Context, wasm []byte, env pipeline.Env) (err error) {
	f.script, err = javascript.FromModule(ctx, wasm, script.Env{CacheDir: codeCache(env), Log: env.Log})
	if f.script == nil && err == nil {
		f.module, err = sandbox.Compile(ctx, wasm, codeCache(env), env.Log, reactor.Imports...)
	}
	return err
}

// checkKindSettings finds the keys that do not suit the kind of module.
func (f *filter) checkKindSettings() error {
	switch {
	case f.isProgram:
		return f.checkProgramSettings()
	case f.module != nil, f.script != nil:
		return f.refuseProgramSettings()
	}
	return nil
}

// Open makes the pool.
func (f *filter) Open(ctx context.Context, env pipeline.Env) error {
	if f.isProgram && f.Stateful == nil && f.Workers != nil && *f.Workers > 1 {
		env.Log.Warn("the program gets one instance, since it may keep state; if it keeps none, set stateful = false")
	}
	return f.sandboxed.Open(ctx, env)
}

// TickInterval implements [pipeline.Ticker].
func (f *filter) TickInterval() time.Duration {
	if f.isProgram && f.hasVolatileState() {
		return 24 * time.Hour // it needs only the last tick, which ends its input
	}
	return f.sandboxed.TickInterval()
}

// Tick implements [pipeline.Ticker].
func (f *filter) Tick(ctx context.Context, b *pipeline.Batch, last bool) error {
	if f.isProgram && !f.pool.Started() {
		return nil
	}
	return f.sandboxed.Tick(ctx, b, last)
}

func (f *filter) starter(env pipeline.Env, host *host) func(context.Context) (pool.Guest, error) {
	if f.isProgram {
		config := f.programConfig(env, host)
		return func(ctx context.Context) (pool.Guest, error) { return program.Start(ctx, f.module, config) }
	}
	config := reactor.Config{Sandbox: f.sandboxConfig(env), Params: f.params, Steps: f.stepConfig(host), Volatile: f.hasVolatileState()}
	return func(ctx context.Context) (pool.Guest, error) { return reactor.Start(ctx, f.module, config) }
}

func (f *filter) hasConstant(text string) bool { return f.module.HasConstant(text) }
