package reactor

import (
	"encoding/binary"

	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// keyLengthBytes is the size of the u32 that starts an entry of state_scan.
const keyLengthBytes = 4

func (g *Guest) importGet(state step.State, stack []uint64) error {
	value, found := state.Get(g.instance.Argument(stack))
	if found && value == nil {
		value = []byte{}
	}
	stack[0] = g.give(value, stack[2:])
	return nil
}

func (g *Guest) importPut(state step.State, stack []uint64) error {
	return state.Put(g.instance.Argument(stack), g.instance.Argument(stack[2:]), int64(stack[4]))
}

func (g *Guest) importAdd(state step.State, stack []uint64) error {
	sum, err := state.Add(g.instance.Argument(stack), int64(stack[2]), int64(stack[3]))
	stack[0] = uint64(sum)
	return err
}

func (g *Guest) importDelete(state step.State, stack []uint64) error {
	state.Delete(g.instance.Argument(stack))
	return nil
}

func (g *Guest) importScan(state step.State, stack []uint64) error {
	var after []byte
	if uint32(stack[3]) != none {
		after = g.instance.Argument(stack[2:])
	}
	key, value, found := state.Scan(g.instance.Argument(stack), after)
	if !found {
		stack[0] = none
		return nil
	}
	size := keyLengthBytes + len(key) + len(value)
	if room := g.instance.Argument(stack[4:]); size <= len(room) {
		binary.LittleEndian.PutUint32(room, uint32(len(key)))
		copy(room[keyLengthBytes:], key)
		copy(room[keyLengthBytes+len(key):], value)
	}
	stack[0] = uint64(size)
	return nil
}

func (*Guest) importTime(state step.State, stack []uint64) error {
	stack[0] = uint64(state.Time())
	return nil
}

func (*Guest) importWatermark(state step.State, stack []uint64) error {
	stack[0] = uint64(state.Watermark())
	return nil
}

func (g *Guest) importSetTimer(state step.State, stack []uint64) error {
	return state.SetTimer(g.instance.Argument(stack), int64(stack[2]), uint32(stack[3]) != 0)
}

func (g *Guest) importCancelTimer(state step.State, stack []uint64) error {
	state.CancelTimer(g.instance.Argument(stack), uint32(stack[2]) != 0)
	return nil
}

func (g *Guest) importTimerKey(_ step.State, stack []uint64) error {
	stack[0] = g.give(g.call.steps.TimerKey(), stack)
	return nil
}
