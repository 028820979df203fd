package reactor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tetratelabs/wazero/api"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// A Guest is a started instance. It implements [pool.Guest].
type Guest struct {
	traits                step.Traits
	config                Config
	instance              *sandbox.Instance
	buffer, process, tick api.Function
	controlPtr            uint32 // checked once, since memory never shrinks
	inputPtr              uint32 // likewise
	inputSize             int
	callEvents            int // the most for the next call
}

// Process implements [pool.Guest].
func (g *Guest) Process(ctx context.Context, job *pool.Job) (finished int, err error) {
	input, err := g.inputFor(ctx, job.Batch.At(job.From))
	if err != nil {
		return 0, err
	}
	count := abi.WriteEvents(input, g.inputPtr, job.Batch, job.From, min(job.To, job.From+g.callEvents))

	bounds := abi.Bounds{Call: abi.Process, Events: count, Finished: count, TotalBytes: g.config.callLimit()}
	abi.ResetControl(g.control())
	ctx, cancel := g.instance.WithStepTimeout(ctx, g.config.Steps.Timeout, g.controlPtr, uint32(count))
	defer cancel()
	started := time.Now()
	_, trap := g.instance.Call(ctx, g.process, uint64(g.inputPtr), uint64(count))
	took := time.Since(started)
	if trap != nil {
		cursor := abi.ReadControl(g.control()).Cursor
		if cursor >= uint32(count) {
			return 0, trap
		}
		bounds.Finished = int(cursor)
	}
	finished, output, err := g.applyReply(job, bounds)
	g.callEvents = g.config.nextCallEvents(finished, output, took)
	if trap != nil {
		return finished, trap
	}
	return finished, err
}

// applyReply carries out the reply to a job's events, and returns how many it answers for and their output. Too much
// output is no reason to replace the instance: it fails the one event, or leaves the later events for the next call.
func (g *Guest) applyReply(job *pool.Job, bounds abi.Bounds) (finished int, output int64, err error) {
	data, err := g.replyData()
	if err != nil {
		return 0, 0, err
	}
	bounds.EventBytes = g.config.Steps.MaxOutput
	for {
		reply, err := abi.Parse(data, bounds)
		reply.Apply(job.Batch, job.From, g.config.Steps.Host)
		finished = max(finished, reply.Events)
		output += reply.Bytes
		switch {
		case err == nil, errors.Is(err, abi.ErrCallOutput):
			return finished, output, nil
		case !errors.Is(err, abi.ErrEventOutput):
			return finished, output, g.instance.Fault(err)
		}
		g.config.Steps.Host.Fail(job.Batch.At(job.From+finished), sandbox.Reason(g.instance.Fault(err)))
		data = abi.After(data, finished)
		finished++
		bounds.From = finished
		bounds.TotalBytes -= reply.Bytes
	}
}

// Tick implements [pool.Guest].
func (g *Guest) Tick(ctx context.Context, b *pipeline.Batch, last bool) error {
	if g.traits.TickInterval == 0 {
		return nil
	}
	ctx, cancel := sandbox.WithTimeout(ctx, g.config.Steps.Timeout)
	defer cancel()
	var arg uint64
	if last {
		arg = 1
	}
	reply, err := g.callOnce(ctx, abi.Tick, g.tick, arg)
	reply.ApplyTick(b, g.config.Steps.Host)
	return err
}

// Traits returns what the filter declared when it started.
func (g *Guest) Traits() step.Traits { return g.traits }

// Close implements [pool.Guest].
func (g *Guest) Close() { g.instance.Close() }

// callOnce makes a call whose reply is all or nothing.
func (g *Guest) callOnce(ctx context.Context, call abi.Call, f api.Function, args ...uint64) (abi.Reply, error) {
	abi.ResetControl(g.control())
	if _, err := g.instance.Call(ctx, f, args...); err != nil {
		return abi.Reply{}, err
	}
	data, err := g.replyData()
	if err != nil {
		return abi.Reply{}, err
	}
	// A tick's output stands for many events, so it has the limit of a whole call.
	reply, err := abi.Parse(data, abi.Bounds{Call: call, Events: 1, Finished: 1, EventBytes: math.MaxInt64, TotalBytes: maxCallOutput})
	if err != nil {
		return reply, g.instance.Fault(err)
	}
	return reply, nil
}

func (g *Guest) control() []byte { return g.instance.Memory()[g.controlPtr:] }

// inputFor returns the guest's input buffer, with room for at least the first event of a call.
func (g *Guest) inputFor(ctx context.Context, first pipeline.Event) ([]byte, error) {
	usual := min(callBytes, int(g.config.Sandbox.MemoryLimit/16))
	size := max(usual, abi.EventSize(first))
	if size > g.inputSize {
		var cancel context.CancelFunc
		ctx, cancel = sandbox.WithTimeout(ctx, g.config.Steps.Timeout)
		defer cancel()
	}
	return g.input(ctx, size)
}

// input returns size bytes of the guest's memory, at inputPtr.
func (g *Guest) input(ctx context.Context, size int) ([]byte, error) {
	if size > g.inputSize {
		results, err := g.instance.Call(ctx, g.buffer, uint64(size))
		if err != nil {
			return nil, err
		}
		g.inputPtr = uint32(results[0])
		g.inputSize = size
		if _, err := sandbox.Slice(g.instance.Memory(), g.inputPtr, uint32(size)); err != nil {
			return nil, g.instance.Fault(fmt.Errorf("bad input buffer: %w", err))
		}
	}
	return g.instance.Memory()[g.inputPtr:][:size], nil
}

// replyData returns the bytes of the last call's reply.
func (g *Guest) replyData() ([]byte, error) {
	control := abi.ReadControl(g.control())
	data, err := sandbox.Slice(g.instance.Memory(), control.ReplyPtr, control.ReplyLen)
	if err != nil {
		return nil, g.instance.Fault(fmt.Errorf("malformed reply: %w", err))
	}
	return data, nil
}
