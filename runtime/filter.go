package runtime

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	goruntime "runtime"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/program"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
)

// checked holds the fields that Check sets.
type checked struct {
	module    *sandbox.Module
	isProgram bool // it reads stdin and writes stdout, and does not speak the ABI
	params    abi.Params
	traits    reactor.Traits
}

// opened holds the fields that Open sets.
type opened struct {
	pool *pool.Pool
}

// Check compiles the module, and starts one instance to learn whether it accepts its params and what it declares.
func (f *filter) Check(env pipeline.Env) error {
	ctx := context.Background()
	if err := errors.Join(f.load(ctx, env), f.checkSettings()); err != nil {
		return err
	}
	silent := pipeline.NewEnv(env.Name, slog.New(slog.DiscardHandler))
	guest, err := f.starter(silent, f.newHost(silent))(ctx)
	if refusal, ok := errors.AsType[reactor.Refusal](err); ok {
		return &pipeline.KeyError{Key: "params", Err: refusal}
	} else if err != nil {
		return &pipeline.KeyError{Key: "module", Err: err}
	}
	if guest, ok := guest.(*reactor.Guest); ok {
		f.traits = guest.Traits
	}
	guest.Close()
	if f.traits.SingleInstance && f.Stateful != nil && !*f.Stateful {
		return pipeline.KeyErrorf("stateful", "the filter declares state or ticks; remove this key")
	}
	return nil
}

func (f *filter) load(ctx context.Context, env pipeline.Env) (err error) {
	var cacheDir string
	if env.CacheDir != "" {
		cacheDir = filepath.Join(env.CacheDir, "wasm")
	}
	if f.module, err = sandbox.Load(ctx, string(f.Module), cacheDir, env.Log); err == nil {
		f.isProgram = f.module.Exports()["_start"] == "() -> ()" && !reactor.DeclaresABI(f.module)
		if !f.isProgram {
			err = reactor.CheckExports(f.module)
		}
	}
	if err != nil {
		return &pipeline.KeyError{Key: "module", Err: err}
	}
	return nil
}

// Open makes the pool. Instances start when there are events for them.
func (f *filter) Open(_ context.Context, env pipeline.Env) error {
	if f.isProgram && f.Stateful == nil && f.Workers != nil && *f.Workers > 1 {
		env.Log.Warn("the program gets one instance, since it may keep state; if it keeps none, set stateful = false")
	}
	host := f.newHost(env)
	f.pool = pool.New(pool.Config{
		Start:   f.starter(env, host),
		Workers: f.workers(),
		Fail:    host.Fail,
		Metrics: env.Metrics,
	})
	return nil
}

// starter returns the function that makes an instance.
func (f *filter) starter(env pipeline.Env, host *host) func(context.Context) (pool.Guest, error) {
	if f.isProgram {
		config := f.programConfig(env, host)
		return func(ctx context.Context) (pool.Guest, error) { return program.Start(ctx, f.module, config) }
	}
	config := f.reactorConfig(env, host)
	return func(ctx context.Context) (pool.Guest, error) { return reactor.Start(ctx, f.module, config) }
}

func (f *filter) workers() int {
	switch {
	case f.keepsState():
		return 1
	case f.Workers != nil:
		return *f.Workers
	}
	return goruntime.GOMAXPROCS(0)
}

// Intercept implements [pipeline.Interceptor].
func (f *filter) Intercept(ctx context.Context, b *pipeline.Batch) error {
	return f.pool.Intercept(ctx, b)
}

// Traits implements [pipeline.HasTraits].
func (f *filter) Traits() pipeline.InterceptorTraits {
	return pipeline.InterceptorTraits{Sequential: f.keepsState(), Release: f.release}
}

// keepsState takes a program to have state, since it cannot declare any.
func (f *filter) keepsState() bool {
	if f.Stateful != nil {
		return *f.Stateful
	}
	return f.traits.SingleInstance || f.isProgram
}

// TickInterval implements [pipeline.Ticker].
func (f *filter) TickInterval() time.Duration { return f.traits.TickInterval }

// Tick implements [pipeline.Ticker].
func (f *filter) Tick(ctx context.Context, b *pipeline.Batch, last bool) error {
	return f.pool.Tick(ctx, b, last)
}

func (f *filter) release() {
	if f.pool != nil {
		f.pool.Release()
	}
}

// Close frees the instances.
func (f *filter) Close() error {
	f.pool.Close()
	return nil
}
