package javascript

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// natives holds functions by the names that guest/host.d.ts gives them.
type natives = map[string]quickjs.Native

// A guest is one instance of a script. It implements [pool.Guest] and [step.Guest].
type guest struct {
	program *program
	config  reactor.Config
	vm      *quickjs.VM
	own     *step.Steps // for batches with no host-kept state, and ticks
	steps   *step.Steps // of the latest run

	loop       quickjs.Value // runSteps, as a function of the engine
	hooks      hooks
	event      quickjs.Value // the object that the script gets, or Undefined before the first event
	traits     step.Traits
	startError error

	emitted    pipeline.Event // the current step's latest
	hasEmitted bool
	bodyText   quickjs.Value // the body, once it has been read and until it is edited, or else Undefined
	buffer     []byte        // for use within one native
	locales
}

// Start implements [script.Program].
func (p *program) Start(ctx context.Context, config reactor.Config) (pool.Guest, error) {
	ctx, cancel := sandbox.WithTimeout(ctx, sandbox.StartTimeouts*config.Steps.Timeout)
	defer cancel()
	steps := step.New(config.Steps)
	g := &guest{program: p, config: config, own: steps, steps: steps, event: quickjs.Undefined, bodyText: quickjs.Undefined}
	zone, err := g.setLocalZone(config.Sandbox.Env["TZ"])
	if err != nil {
		return nil, fmt.Errorf("env.TZ: %w", err)
	}
	if g.vm, err = p.engine.Start(ctx, quickjs.Config{Sandbox: config.Sandbox, Zone: zone}); err != nil {
		return nil, fmt.Errorf("start the script: %w", err)
	}
	if err := g.vm.Do(ctx, g.boot); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *guest) boot() error {
	script, err := g.program.define(g.vm)
	if err != nil {
		return err
	}
	code, err := sdkCode()
	if err != nil {
		return err
	}
	sdk, err := g.vm.Eval("<sdk>", code)
	if err != nil {
		return err
	}
	start, err := g.vm.Call(sdk, g.vm.Define(g.natives()))
	if err != nil {
		return err
	}
	g.loop = g.vm.NewFunction("", g.runSteps)
	_, err = g.vm.Call(start, script)
	return errors.Join(g.startError, err)
}

func (g *guest) natives() natives {
	all := natives{
		"declare": g.declare, "attach": g.attach, "shortcut": g.shortcut, "refuse": g.refuse, "crash": g.crash, "runJobs": g.runJobs,
	}
	for _, more := range []natives{
		g.eventNatives(), g.fieldNatives(), g.stateNatives(), g.hostNatives(), g.jsonNatives(), g.webNatives(), g.localeNatives(),
	} {
		maps.Copy(all, more)
	}
	return all
}

// Traits returns what the script has declared.
func (g *guest) Traits() step.Traits { return g.traits }

// Process implements [pool.Guest].
func (g *guest) Process(ctx context.Context, job *pool.Job) (finished int, err error) {
	return g.own.Process(ctx, g, job.Batch, job.From, job.To)
}

// Tick implements [pool.Guest].
func (g *guest) Tick(ctx context.Context, b *pipeline.Batch, last bool) error {
	if g.traits.TickInterval == 0 {
		return nil
	}
	return g.own.Tick(ctx, g, b, last)
}

// RunSteps implements [step.Guest].
func (g *guest) RunSteps(ctx context.Context, steps *step.Steps) error {
	g.steps = steps
	err := g.vm.Do(ctx, func() error {
		_, err := g.vm.Call(g.loop, quickjs.Undefined)
		return err
	})
	if thrown, ok := errors.AsType[quickjs.Exception](err); ok { // the SDK could not even report it
		return g.vm.Fault(errors.New(pipeline.Private(string(thrown))))
	}
	return err
}

// Close implements [pool.Guest].
func (g *guest) Close() { g.vm.Close() }

func (g *guest) declare(args quickjs.Args) (quickjs.Value, error) {
	g.traits = step.Traits{
		SingleInstance: args[0] == quickjs.True,
		TickInterval:   time.Duration(args[1].Int()) * time.Millisecond,
		KeepsState:     args[2] == quickjs.True,
		HasTimers:      args[3] == quickjs.True,
	}
	return quickjs.Undefined, nil
}

func (g *guest) refuse(args quickjs.Args) (quickjs.Value, error) {
	g.startError = reactor.Refusal(g.reason(args[0]))
	return quickjs.Undefined, nil
}

// crash takes an exception that the script did not catch. It costs only the step, unless memory ran out: the step may
// not be to blame for that, and later ones need a new instance.
func (g *guest) crash(args quickjs.Args) (quickjs.Value, error) {
	reason := g.reason(args[0])
	switch {
	case g.vm.OutOfMemory():
		panic(errors.New("out of memory"))
	case g.steps.Kind() == step.Done:
		g.startError = errors.New("the script cannot start: " + pipeline.Private(reason))
	default:
		g.steps.Fail(reason)
	}
	return quickjs.Undefined, nil
}

func (g *guest) reason(text quickjs.Value) string {
	return abi.Reason([]byte(g.program.origins.Translate(string(g.vm.Bytes(text)))))
}

// runJobs returns undefined, or an array that holds what was thrown and not handled.
func (g *guest) runJobs(quickjs.Args) (quickjs.Value, error) {
	if thrown, threw := g.vm.RunJobs(); threw {
		return g.vm.NewArray(thrown), nil
	}
	return quickjs.Undefined, nil
}

// optional returns text as a string, or undefined if it is nil.
func (g *guest) optional(text []byte) quickjs.Value {
	if text == nil {
		return quickjs.Undefined
	}
	return g.vm.NewString(text)
}

func (g *guest) strings(texts ...string) quickjs.Value {
	items := make([]quickjs.Value, len(texts))
	for i, text := range texts {
		items[i] = g.vm.NewString([]byte(text))
	}
	return g.vm.NewArray(items...)
}
