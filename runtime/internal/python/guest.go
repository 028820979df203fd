package python

import (
	"context"
	"embed"
	"errors"
	"iter"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental/sysfs"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

var errStopped = errors.New("stopped")

// A guest is one run of the interpreter. It implements [pool.Guest].
//
// It is a coroutine: it runs only within resume, and pauses when it asks for a step and there is none.
type guest struct {
	program  *program
	config   reactor.Config
	instance *sandbox.Instance
	ownSteps *step.Steps // for a script with no kept state
	steps    *step.Steps // of the latest run
	traits   step.Traits
	started  bool // it has asked for its first step

	next   func() (struct{}, bool)
	stop   func()
	pause  func(struct{}) bool
	life   context.Context
	cancel context.CancelCauseFunc
	// err is why the interpreter has ended, if it has.
	err error

	request request
	answer  answer
	handles handles
}

// start runs the interpreter until the script is ready for its first step.
func start(ctx context.Context, p *program, config reactor.Config) (_ *guest, err error) {
	ctx, cancel := sandbox.WithTimeout(ctx, sandbox.StartTimeouts*config.Steps.Timeout)
	defer cancel()
	g := &guest{program: p, config: config, ownSteps: step.New(config.Steps)}
	g.steps = g.ownSteps
	g.traits.KeepsState = p.imports.usesState
	config.Sandbox.WASI = g.wasi
	if g.instance, err = p.cpython.module.Instantiate(ctx, config.Sandbox); err != nil {
		return nil, err
	}
	g.life, g.cancel = context.WithCancelCause(context.Background())
	g.next, g.stop = iter.Pull(g.run)
	if err := g.resume(ctx); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *guest) wasi(config wazero.ModuleConfig) wazero.ModuleConfig {
	open := new(int)
	devices := &deviceFolder{mount{folder: newFolder(deviceAt, embed.FS{}), open: open}, &device{guest: g}}
	mounts := wazero.NewFSConfig().(sysfs.FSConfig).WithSysFSMount(devices, deviceAt)
	for _, f := range append([]*folder{g.program.zones}, g.program.folders...) {
		mounts = mounts.(sysfs.FSConfig).WithSysFSMount(mount{folder: f, open: open}, f.at)
	}
	// With a fixed seed, hash() and the order of a set are the same in every instance, and after a restart.
	return config.WithFSConfig(mounts).
		WithArgs("python", "-S", "-B", "-u", "-X", "utf8", "-c", boot).
		WithEnv("PYTHONHOME", pythonHome).
		WithEnv("PYTHONTZPATH", zonesAt).
		WithEnv("PYTHONHASHSEED", "0")
}

func (g *guest) run(pause func(struct{}) bool) {
	g.pause = pause
	_, err := g.instance.Call(g.life, g.instance.Function("_start"))
	if err == nil {
		err = g.instance.Fault(errors.New("the interpreter has exited"))
	}
	if trap, ok := errors.AsType[*sandbox.Trap](err); ok {
		trap.Stack = "" // the interpreter's own functions say nothing about the script
	}
	if g.err == nil {
		g.err = err
	}
}

// resume runs the interpreter until it pauses, or ctx ends.
func (g *guest) resume(ctx context.Context) error {
	detach := context.AfterFunc(ctx, func() { g.cancel(context.Cause(ctx)) })
	g.next()
	if interrupted := !detach(); interrupted && g.err == nil {
		g.err = g.instance.Fault(context.Cause(ctx))
	}
	return g.err
}

// abort ends the interpreter from within a request, since a script may catch any exception.
func (g *guest) abort(cause error) {
	g.cancel(cause)
	panic(cause)
}

// RunSteps implements [step.Guest].
func (g *guest) RunSteps(ctx context.Context, s *step.Steps) error {
	g.steps = s
	return g.resume(ctx)
}

// Process implements [pool.Guest].
func (g *guest) Process(ctx context.Context, job *pool.Job) (finished int, err error) {
	return g.ownSteps.Process(ctx, g, job.Batch, job.From, job.To)
}

// Tick implements [pool.Guest].
func (g *guest) Tick(ctx context.Context, b *pipeline.Batch, last bool) error {
	if g.traits.TickInterval == 0 {
		return nil
	}
	return g.ownSteps.Tick(ctx, g, b, last)
}

// Traits returns what the script has declared.
func (g *guest) Traits() step.Traits { return g.traits }

// Close implements [pool.Guest].
func (g *guest) Close() {
	g.stop()
	g.cancel(errStopped)
	g.instance.Close()
}
