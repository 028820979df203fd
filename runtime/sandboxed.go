package runtime

import (
	"context"
	"errors"
	"log/slog"
	goruntime "runtime"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// sandboxed is embedded in each type of component that runs a user's code. It holds the keys that they share, and does
// all but load the code.
type sandboxed struct {
	Params      map[string]any             `toml:"params"`
	OnError     string                     `toml:"on_error" default:"dead_letter" enum:"dead_letter,pass,drop"`
	Timeout     time.Duration              `toml:"timeout" default:"2s" min:"1ms" max:"1h"`
	MemoryLimit pipeline.Bytes             `toml:"memory_limit" default:"256MiB" min:"64KiB" max:"2047MiB"`
	MaxOutput   pipeline.Bytes             `toml:"max_output" default:"16MiB" min:"1KiB" max:"256MiB"`
	Workers     *int                       `toml:"workers" min:"1" max:"1024"`
	Stateful    *bool                      `toml:"stateful"`
	Counters    []string                   `toml:"counters"`
	Files       map[string]pipeline.Path   `toml:"files" watch:"true"`
	Env         map[string]pipeline.Secret `toml:"env"`
	state.Settings

	// Set by Check.
	code   code
	params abi.Params
	traits step.Traits

	// Set by Open.
	pool *pool.Pool
}

// code is a user's filter, once it is loaded.
type code interface {
	// starter returns the function that makes an instance. An instance may have the method Traits() step.Traits.
	starter(env pipeline.Env, host *host) func(context.Context) (pool.Guest, error)
	// hasConstant reports whether text appears literally in the code.
	hasConstant(text string) bool
}

// probe starts one instance, to learn whether the code accepts its params and what it declares. key is the key that
// names the code.
func (s *sandboxed) probe(env pipeline.Env, code code, key string) error {
	s.code = code
	guest, err := s.silentStarter(env)(context.Background())
	if refusal, ok := errors.AsType[reactor.Refusal](err); ok {
		return &pipeline.KeyError{Key: "params", Err: refusal}
	} else if err != nil {
		return &pipeline.KeyError{Key: key, Err: err}
	}
	defer guest.Close()
	if declaring, ok := guest.(interface{ Traits() step.Traits }); ok {
		s.traits = declaring.Traits()
	}
	return s.checkTraits(key)
}

// checkTraits completes what the filter declares, and finds what cannot go together.
func (s *sandboxed) checkTraits(key string) error {
	traits := &s.traits
	traits.KeepsState = traits.KeepsState || traits.HasTimers
	traits.SingleInstance = traits.SingleInstance || traits.TickInterval > 0
	if traits.KeepsState && traits.TickInterval > 0 {
		return pipeline.KeyErrorf(key, "the filter asks for ticks and for state that the host keeps; use a clock timer instead of ticks")
	}
	if (traits.SingleInstance || traits.KeepsState) && s.Stateful != nil && !*s.Stateful {
		return pipeline.KeyErrorf("stateful", "the filter declares state or ticks; remove this key")
	}
	if !traits.KeepsState {
		return s.refuseStateSettings()
	}
	return nil
}

// refuseStateSettings finds the keys that would do nothing for a filter whose state the host does not keep.
func (s *sandboxed) refuseStateSettings() error {
	const mistake = "this is only for a filter that asks the host to keep its state, and this one does not; remove the key"
	switch {
	case s.EventTime != "":
		return pipeline.KeyErrorf("event_time", mistake)
	case s.Late != nil:
		return pipeline.KeyErrorf("late", mistake)
	}
	return nil
}

// Open makes the pool. Instances start when there are events for them.
func (s *sandboxed) Open(_ context.Context, env pipeline.Env) error {
	host := s.newHost(env)
	s.pool = pool.New(pool.Config{
		Start:      s.code.starter(env, host),
		Workers:    s.workers(),
		Fail:       host.Fail,
		StartTrial: s.silentStarter(env),
		MayHold:    s.OnError == "dead_letter",
		Volatile:   s.hasVolatileState(),
		Env:        env,
		Keeper:     s,
		Steps:      s.stepConfig(host),
		FailTimer:  host.FailTimer,
	})
	return nil
}

// silentStarter returns the function that makes an instance whose logs and counts go nowhere.
func (s *sandboxed) silentStarter(env pipeline.Env) func(context.Context) (pool.Guest, error) {
	silent := pipeline.NewEnv(env.Name, slog.New(slog.DiscardHandler))
	return s.code.starter(silent, s.newHost(silent))
}

// Succeed is called by the agent when a reload puts s in the place of another filter.
func (s *sandboxed) Succeed(predecessor pipeline.Interceptor) {
	if old, ok := predecessor.(interface{ instances() *pool.Pool }); ok {
		s.pool.Inherit(old.instances())
	}
}

func (s *sandboxed) instances() *pool.Pool { return s.pool }

func (s *sandboxed) workers() int {
	switch {
	case s.hasVolatileState(), s.traits.KeepsState:
		return 1
	case s.Workers != nil:
		return *s.Workers
	}
	return goruntime.GOMAXPROCS(0)
}

// hasVolatileState reports whether the filter keeps state in its own memory.
func (s *sandboxed) hasVolatileState() bool {
	if s.Stateful != nil {
		return *s.Stateful
	}
	return s.traits.SingleInstance
}

// Intercept implements [pipeline.Interceptor].
func (s *sandboxed) Intercept(ctx context.Context, b *pipeline.Batch) error {
	if s.traits.KeepsState {
		return s.pool.InterceptSteps(ctx, b)
	}
	return s.pool.Intercept(ctx, b)
}

// KeptState implements [state.Keeper].
func (s *sandboxed) KeptState() (_ *state.Settings, hasTimers bool) {
	if !s.traits.KeepsState {
		return nil, false
	}
	return &s.Settings, s.traits.HasTimers
}

// Traits implements [pipeline.HasTraits].
func (s *sandboxed) Traits() pipeline.InterceptorTraits {
	return pipeline.InterceptorTraits{Sequential: s.hasVolatileState(), Release: s.release}
}

// TickInterval implements [pipeline.Ticker].
func (s *sandboxed) TickInterval() time.Duration { return s.traits.TickInterval }

// Tick implements [pipeline.Ticker].
func (s *sandboxed) Tick(ctx context.Context, b *pipeline.Batch, last bool) error {
	return s.pool.Tick(ctx, b, last)
}

func (s *sandboxed) release() {
	if s.pool != nil {
		s.pool.Release()
	}
}

// Close frees the instances.
func (s *sandboxed) Close() error {
	s.pool.Close()
	return nil
}
