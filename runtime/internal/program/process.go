package program

import (
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"time"

	"github.com/tetratelabs/wazero"

	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

var errStopped = errors.New("stopped")

// A process is one run of a program, from _start to its exit. It is a coroutine: it
// runs only inside resume, and is paused whenever it has read all that it was given.
type process struct {
	instance *sandbox.Instance
	mounts   *mounts
	next     func() (struct{}, bool)
	stop     func()
	pause    func(struct{}) bool

	life   context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer // cancels life when a turn takes too long

	input     []byte
	eof       bool
	output    []byte
	maxOutput int64

	exited bool
	err    error // why, unless it exited with 0
}

// launch runs a program until it first asks for input.
func launch(ctx context.Context, m *sandbox.Module, config Config) (*process, error) {
	ctx, cancel := sandbox.WithTimeout(ctx, sandbox.StartTimeouts*config.Timeout)
	defer cancel()
	p := &process{maxOutput: config.MaxOutput}
	if err := p.instantiate(ctx, m, config); err != nil {
		return nil, err
	}
	p.life, p.cancel = context.WithCancelCause(context.Background())
	p.timer = time.AfterFunc(math.MaxInt64, func() { p.cancel(sandbox.Timeout(config.Timeout)) })
	p.next, p.stop = iter.Pull(p.run)

	defer p.stopWith(ctx)()
	p.next()
	err := p.err
	switch {
	case err != nil:
	case p.exited:
		err = p.instance.Fault(errors.New("exited without reading stdin; check its args"))
	case len(p.output) > 0:
		err = p.instance.Fault(errors.New("wrote to stdout before reading a line; print anything but answers to stderr"))
	default:
		return p, nil
	}
	p.close()
	return nil, err
}

func (p *process) instantiate(ctx context.Context, m *sandbox.Module, config Config) (err error) {
	if p.mounts, err = openMounts(config.Mounts, config.Opened); err != nil {
		return err
	}
	config.Sandbox.WASI = func(c wazero.ModuleConfig) wazero.ModuleConfig {
		return c.WithArgs(config.Args...).WithStdin(p).WithStdout(p).WithFSConfig(p.mounts.config)
	}
	if p.instance, err = m.Instantiate(ctx, config.Sandbox); err != nil {
		p.mounts.close()
	}
	return err
}

func (p *process) run(pause func(struct{}) bool) {
	p.pause = pause
	_, err := p.instance.Call(p.life, p.instance.Function("_start"))
	if trap, ok := errors.AsType[*sandbox.Trap](err); ok && !trap.Success {
		p.err = err
	}
	p.exited = true
}

// stopWith ends the process if ctx ends before the returned function is called.
func (p *process) stopWith(ctx context.Context) (detach func() bool) {
	return context.AfterFunc(ctx, func() { p.cancel(context.Cause(ctx)) })
}

// feed runs the process until it has read all of input and asks for more, or exits. Its output starts afresh.
func (p *process) feed(input []byte, maxOutput int64, timeout time.Duration) error {
	p.input = input
	p.output = p.output[:0]
	p.maxOutput = maxOutput
	return p.resume(timeout)
}

// finish closes stdin, and runs the process until it exits.
func (p *process) finish(timeout time.Duration) error {
	p.eof = true
	return p.resume(timeout)
}

func (p *process) resume(timeout time.Duration) error {
	p.timer.Reset(timeout)
	p.next()
	if inTime := p.timer.Stop(); !inTime && p.err == nil {
		return p.instance.Fault(sandbox.Timeout(timeout))
	}
	return p.err
}

// Read is the program's stdin.
func (p *process) Read(into []byte) (int, error) {
	for len(p.input) == 0 && !p.eof {
		if !p.pause(struct{}{}) {
			p.abort(errStopped)
		}
	}
	if len(p.input) == 0 {
		return 0, io.EOF
	}
	n := copy(into, p.input)
	p.input = p.input[n:]
	return n, nil
}

// Write is the program's stdout.
func (p *process) Write(text []byte) (int, error) {
	if int64(len(p.output)+len(text)) > p.maxOutput {
		p.abort(step.ErrOutput)
	}
	p.output = append(p.output, text...)
	return len(text), nil
}

// abort traps from inside a WASI call, since a program may ignore an error.
func (p *process) abort(cause error) {
	p.cancel(cause)
	panic(cause)
}

func (p *process) close() {
	p.stop()
	p.cancel(errStopped)
	p.instance.Close()
	p.mounts.close()
}
