package reactor

import (
	"context"
	"errors"
	"time"

	"github.com/tetratelabs/wazero/api"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// A Guest is a started instance. It implements [pool.Guest] and [step.Guest].
type Guest struct {
	traits                step.Traits
	config                Config
	instance              *sandbox.Instance
	buffer, process, tick api.Function
	controlPtr            uint32 // checked once, since memory never shrinks
	inputPtr              uint32 // likewise
	inputSize             int
	callEvents            int // the most for the next call

	// ownSteps is for Process and Tick. RunSteps is given others.
	ownSteps *step.Steps
	call     call
}

// call is what the imports need to know of the call that is under way.
type call struct {
	steps  *step.Steps // nil outside sluice_process
	reader abi.Reader
	// from and count say which events of the batch the guest was given.
	from, count int
	// stepwise is set if the guest asks for each step. Then paused says that the current step has yet to reach it.
	stepwise, paused bool
}

func newGuest(in *sandbox.Instance, config Config) *Guest {
	steps := config.Steps
	steps.Timeout = 0 // the host sees these steps only afterwards
	g := &Guest{
		config:     config,
		instance:   in,
		buffer:     in.Function("sluice_buffer"),
		process:    in.Function("sluice_process"),
		tick:       in.Function("sluice_tick"),
		callEvents: config.limitEvents(firstCallEvents),
		ownSteps:   step.New(steps),
	}
	in.Driver = g
	return g
}

// Process implements [pool.Guest].
func (g *Guest) Process(ctx context.Context, job *pool.Job) (finished int, err error) {
	input, err := g.inputFor(ctx, job.Batch.At(job.From))
	if err != nil {
		return 0, err
	}
	count := abi.WriteEvents(input, g.inputPtr, job.Batch, job.From, min(job.To, job.From+g.callEvents))

	ctx, cancel := g.instance.WithStepTimeout(ctx, g.config.Steps.Timeout, g.controlPtr, uint32(count))
	defer cancel()
	g.call = call{steps: g.ownSteps, from: job.From, count: count}
	started := time.Now()
	finished, err = g.ownSteps.Process(ctx, step.GuestFunc(g.processEvents), job.Batch, job.From, job.From+count)
	g.call = call{}
	g.callEvents = g.config.nextCallEvents(finished, g.ownSteps.Output(), time.Since(started))
	return finished, err
}

// processEvents calls sluice_process, and applies its reply to the events that it finished.
func (g *Guest) processEvents(ctx context.Context, s *step.Steps) error {
	count := g.call.count
	g.call.reader = abi.ReadEvents(s, g.call.from, count, g.config.callLimit())
	abi.ResetControl(g.control())
	if _, trap := g.instance.Call(ctx, g.process, uint64(g.inputPtr), uint64(count)); trap != nil {
		if cursor := abi.ReadControl(g.control()).Cursor; cursor < uint32(count) {
			_ = g.applyBefore(int(cursor)) // the trap says more
		}
		return trap
	}
	// Too much output is no reason to replace the instance. It leaves the later events for the next call.
	if err := g.applyBefore(count); err != nil && !errors.Is(err, abi.ErrCallOutput) {
		return g.instance.Fault(err)
	}
	return nil
}

// applyBefore finishes the call's events before this one.
func (g *Guest) applyBefore(event int) error {
	reply, err := g.reply()
	if err != nil {
		return err
	}
	return g.call.reader.ApplyBefore(reply, event)
}

// applyAll applies the reply to a call, or a step, that has one subject.
func (g *Guest) applyAll(reader *abi.Reader) error {
	reply, err := g.reply()
	if err != nil {
		return err
	}
	return reader.ApplyThrough(reply, 0)
}

// Tick implements [pool.Guest].
func (g *Guest) Tick(ctx context.Context, b *pipeline.Batch, last bool) error {
	if g.traits.TickInterval == 0 {
		return nil
	}
	ctx, cancel := sandbox.WithTimeout(ctx, g.config.Steps.Timeout)
	defer cancel()
	err := g.ownSteps.Tick(ctx, step.GuestFunc(g.runTick), b, last)
	if failure, ok := errors.AsType[step.FailedTick](err); ok {
		// The guest takes its output to be delivered, so what it held is lost, as after a trap.
		return g.instance.Fault(errors.New(failure.Error()))
	}
	return err
}

func (g *Guest) runTick(ctx context.Context, s *step.Steps) error {
	s.Next()
	var last uint64
	if s.IsLast() {
		last = 1
	}
	abi.ResetControl(g.control())
	if _, err := g.instance.Call(ctx, g.tick, last); err != nil {
		return err
	}
	reader := abi.ReadStep(s)
	if err := g.applyAll(&reader); err != nil {
		return g.instance.Fault(err)
	}
	s.Next()
	return nil
}

// Traits returns what the filter declared when it started.
func (g *Guest) Traits() step.Traits { return g.traits }

// Close implements [pool.Guest].
func (g *Guest) Close() { g.instance.Close() }
