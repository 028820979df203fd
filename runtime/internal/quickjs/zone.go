package quickjs

import (
	"time"

	"github.com/tetratelabs/wazero/api"
)

// SetWallClock says whether the times whose offsets the engine now asks for are readings of the local clock.
//
// The engine asks in the same way when it turns a moment into local fields, and when it turns local fields into a
// moment. The answers differ for some hours around each change of the clocks.
func (vm *VM) SetWallClock(on bool) { vm.wallClock = on }

// zoneOffset gives the seconds by which local time is ahead of UTC, at a time that comes in two halves.
func (vm *VM) zoneOffset(stack []uint64) {
	seconds := int64(stack[0]<<32 | uint64(uint32(stack[1])))
	offset := vm.offsetAt
	if vm.wallClock {
		offset = vm.offsetOfReading
	}
	stack[0] = api.EncodeI32(int32(offset(seconds)))
}

func (vm *VM) offsetAt(seconds int64) int64 {
	_, offset := time.Unix(seconds, 0).In(vm.zone).Zone()
	return int64(offset)
}

// offsetOfReading follows ECMAScript: a reading that the clock skips or repeats has the offset from before the change.
func (vm *VM) offsetOfReading(reading int64) int64 {
	const day = 24 * 60 * 60
	before := vm.offsetAt(reading - day)
	after := vm.offsetAt(reading + day)
	if vm.offsetAt(reading-before) != before && vm.offsetAt(reading-after) == after {
		return after
	}
	return before
}
