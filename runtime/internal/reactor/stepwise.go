package reactor

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// What state_next returns, besides the index of an event.
const (
	nextReturn     = -1
	nextTimer      = -2
	nextClockTimer = -3
)

var errNoLoop = errors.New("returned from sluice_process before state_next said so; rebuild it with this Sluice's SDK")

// RunSteps implements [step.Guest], for a filter whose state the host keeps. It calls sluice_process with as many events
// as fit in the input buffer, and again whenever a step needs an event beyond those.
func (g *Guest) RunSteps(ctx context.Context, s *step.Steps) error {
	defer func() { g.call = call{} }()
	for s.Next(); s.Kind() != step.Done; {
		g.call = call{}
		from, count, err := g.writeUpcoming(ctx, s)
		if err != nil {
			return err
		}
		g.call = call{steps: s, from: from, count: count, stepwise: true, paused: true}
		abi.ResetControl(g.control())
		if _, err := g.instance.Call(ctx, g.process, uint64(g.inputPtr), uint64(count)); err != nil {
			return err
		}
		if !g.call.paused || g.call.code() != nextReturn {
			return g.instance.Fault(errNoLoop)
		}
	}
	return nil
}

// writeUpcoming writes the events that come next to the input buffer.
func (g *Guest) writeUpcoming(ctx context.Context, s *step.Steps) (from, count int, err error) {
	b, from := s.Upcoming()
	if from == b.Len() {
		return from, 0, nil
	}
	input, err := g.inputFor(ctx, b.At(from))
	if err != nil {
		return 0, 0, err
	}
	// After a trap, the rest is written again. Growing slowly keeps that work linear.
	count = abi.WriteEvents(input, g.inputPtr, b, from, min(b.Len(), from+g.callEvents))
	g.callEvents = min(2*g.callEvents, callBytes)
	return from, count, nil
}

// importNext is the import state_next.
func (g *Guest) importNext(stack []uint64) {
	c := &g.call
	if !c.stepwise {
		panic(errors.New("state_next is only for sluice_process, in a filter that asks the host to keep its state"))
	}
	if !c.paused {
		trapOn(g.applyAll(&c.reader))
		c.steps.Next()
	}
	abi.ResetControl(g.control())
	code := c.code()
	c.paused = code == nextReturn
	c.reader = abi.ReadStep(c.steps)
	stack[0] = uint64(uint32(code))
}

// code returns what tells the guest of the current step.
func (c *call) code() int32 {
	switch c.steps.Kind() {
	case step.Timer:
		return nextTimer
	case step.ClockTimer:
		return nextClockTimer
	case step.Event:
		if index := c.steps.Event().Index() - c.from; index < c.count {
			return int32(index)
		}
	default:
	}
	return nextReturn
}
