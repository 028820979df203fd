package reactor

import (
	"context"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
)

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

// reply returns the bytes of the reply so far.
func (g *Guest) reply() ([]byte, error) {
	control := abi.ReadControl(g.control())
	data, err := sandbox.Slice(g.instance.Memory(), control.ReplyPtr, control.ReplyLen)
	if err != nil {
		return nil, fmt.Errorf("malformed reply: %w", err)
	}
	return data, nil
}
