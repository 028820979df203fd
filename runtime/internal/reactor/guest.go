package reactor

import (
	"context"
	"fmt"
	"math"

	"github.com/tetratelabs/wazero/api"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// A big batch takes several calls, so that the guest's memory stays small and in the processor's cache.
const (
	// callBytes is the most input for one call, unless one event is larger.
	callBytes = 512 << 10
	// callOutput is the output to aim for in one call. The number of events for a call is estimated from the output of
	// the previous one.
	callOutput = 4 << 20
	// firstCallEvents is the most events for a call when nothing is known of the output.
	firstCallEvents = 32
	// maxCallOutput is where a reply is cut off. It is no less than max_output, so no event passes it alone.
	maxCallOutput = 256 << 20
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
	ctx, cancel := sandbox.WithTimeout(ctx, g.config.Steps.Timeout)
	defer cancel()
	usual := min(callBytes, int(g.config.Sandbox.MemoryLimit/16))
	input, err := g.input(ctx, max(usual, abi.EventSize(job.Batch.At(job.From))))
	if err != nil {
		return 0, err
	}
	count := abi.WriteEvents(input, g.inputPtr, job.Batch, job.From, min(job.To, job.From+g.callEvents))

	bounds := abi.Bounds{Call: abi.Process, Events: count, Finished: count, TotalBytes: maxCallOutput}
	abi.ResetControl(g.control())
	_, trap := g.instance.Call(ctx, g.process, uint64(g.inputPtr), uint64(count))
	if trap != nil {
		cursor := abi.ReadControl(g.control()).Cursor
		if cursor >= uint32(count) {
			return 0, trap
		}
		bounds.Finished = int(cursor)
	}
	reply, err := g.reply(bounds)
	reply.Apply(job.Batch, job.From, g.config.Steps.Host)
	g.callEvents = int(max(1, min(callOutput*int64(reply.Events)/max(reply.Bytes, 1), callBytes)))
	if trap != nil {
		return reply.Events, trap
	}
	return reply.Events, err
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
	return g.reply(abi.Bounds{Call: call, Events: 1, Finished: 1, TotalBytes: math.MaxInt64})
}

func (g *Guest) control() []byte { return g.instance.Memory()[g.controlPtr:] }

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

// reply returns what can be trusted of the last call's reply.
func (g *Guest) reply(bounds abi.Bounds) (abi.Reply, error) {
	control := abi.ReadControl(g.control())
	data, err := sandbox.Slice(g.instance.Memory(), control.ReplyPtr, control.ReplyLen)
	if err != nil {
		return abi.Reply{}, g.instance.Fault(fmt.Errorf("malformed reply: %w", err))
	}
	bounds.EventBytes = g.config.Steps.MaxOutput
	reply, err := abi.Parse(data, bounds)
	if err != nil {
		return reply, g.instance.Fault(err)
	}
	return reply, nil
}
