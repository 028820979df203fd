// Package harness runs filters outside an agent, in the same sandbox.
package harness

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

// Host opens filters.
type Host struct {
	// Definition, if it is not set, is that of the type "wasm" or "script", as the keys need.
	Definition pipeline.Definition
	Log        *slog.Logger
	// Dir is what relative paths count from.
	Dir string
}

// Filter is an open filter. It takes one call at a time.
type Filter struct {
	step    *admin.Standalone
	metrics *pipeline.Metrics
	// open makes another value of the filter. It is nil for one from a config.
	open func(context.Context) (pipeline.Interceptor, error)
}

// Open starts a filter. Keys that it refuses give an [admin.ConfigError].
func (h Host) Open(ctx context.Context, keys Keys) (*Filter, error) {
	dir, err := filepath.Abs(h.Dir)
	if err != nil {
		return nil, err
	}
	if h.Definition.New == nil {
		h.Definition = definitionFor(keys)
	}
	env := newEnv("filter", dir, h.Log)
	open := func(ctx context.Context) (pipeline.Interceptor, error) {
		return admin.OpenInterceptor(ctx, h.Definition, keys, env)
	}
	interceptor, err := open(ctx)
	if err != nil {
		return nil, err
	}
	step := admin.NewStandalone(admin.Filter{Name: env.Name, Interceptor: interceptor}, env.Metrics)
	return &Filter{step: step, metrics: env.Metrics, open: open}, nil
}

// OpenChain starts the interceptors that [admin.OpenChain] finds in a config. The caller closes those that it
// returns, even with an error.
func OpenChain(ctx context.Context, file, name string, options agent.Options) (chain []*Filter, err error) {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	var metrics []*pipeline.Metrics
	steps, err := admin.OpenChain(ctx, file, name, options, func(name string) pipeline.Env {
		env := newEnv(name, dir, options.Log)
		metrics = append(metrics, env.Metrics)
		return env
	})
	for i, step := range steps {
		chain = append(chain, &Filter{step: admin.NewStandalone(step, metrics[i]), metrics: metrics[i]})
	}
	return chain, err
}

func newEnv(name, dir string, log *slog.Logger) pipeline.Env {
	env := pipeline.NewEnv(name, log)
	env.ConfigDir = dir
	if cache, err := os.UserCacheDir(); err == nil { // without one, a start is only slower
		env.CacheDir = filepath.Join(cache, "sluice")
	}
	return env
}

// Name returns "interceptor NAME" for a filter from a config.
func (f *Filter) Name() string { return f.step.Name }

// Apply filters b, and leaves in it the events that go on.
func (f *Filter) Apply(ctx context.Context, b *pipeline.Batch) (admin.Result, error) {
	return f.step.Apply(ctx, b)
}

// Trace filters b, and returns what became of its events: of all, or of the first if they are large.
func (f *Filter) Trace(ctx context.Context, b *pipeline.Batch) ([]admin.Effect, error) {
	f.step.Trace = b.Len()
	defer func() { f.step.Trace = 0 }()
	result, err := f.step.Apply(ctx, b)
	return result.Effects, err
}

// TickInterval returns the time between ticks, or 0 for a filter that has none.
func (f *Filter) TickInterval() time.Duration {
	if ticker, ok := f.step.Interceptor.(pipeline.Ticker); ok {
		return ticker.TickInterval()
	}
	return 0
}

// Tick adds to b, which is empty, what the filter emits in a tick. It does nothing for a filter that has none.
func (f *Filter) Tick(ctx context.Context, b *pipeline.Batch, last bool) (admin.Result, error) {
	if f.TickInterval() == 0 {
		return admin.Result{}, nil
	}
	if err := f.step.Interceptor.(pipeline.Ticker).Tick(ctx, b, last); err != nil {
		return admin.Result{}, err
	}
	failures := b.Failures()
	return admin.Result{Added: b.Len(), Failures: failures}, nil
}

// Counters returns the filter's own counters, by the name that metrics give them after "filter_".
func (f *Filter) Counters() map[string]int64 {
	counters := map[string]int64{}
	for _, reading := range f.metrics.Read() {
		if name, ok := strings.CutPrefix(reading.Name, "filter_"); ok {
			counters[name] = reading.Value
		}
	}
	return counters
}

// Metric returns the value of one of the filter's metrics, or 0.
func (f *Filter) Metric(name string) int64 {
	for _, reading := range f.metrics.Read() {
		if reading.Name == name {
			return reading.Value
		}
	}
	return 0
}

// Memory returns the bytes that the filter's instances and its state hold.
func (f *Filter) Memory() int64 {
	return f.metrics.Gauge("wasm_memory_bytes").Load() + f.metrics.Gauge("state_bytes").Load()
}

// Resets returns how many instances were discarded, with their state.
func (f *Filter) Resets() int64 { return f.metrics.Counter("wasm_resets").Load() }

// Close frees the filter.
func (f *Filter) Close() error {
	if closer, ok := f.step.Interceptor.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
