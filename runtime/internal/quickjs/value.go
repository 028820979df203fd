package quickjs

import (
	"encoding/binary"
	"errors"
	"math"
)

var le = binary.LittleEndian

// A Value is a JavaScript value: a tag in the high half, and a number or an address in the low half. All other
// patterns are floats, shifted by floatShift.
type Value uint64

const (
	valueBytes = 8

	tagFirst  = -9
	tagString = -7
	tagRope   = -6 // two strings that are not yet joined
	tagInt    = 0
	tagBool   = 1
	tagFloat  = 8

	floatShift = (0x7ff80000 - tagFirst + 1) << 32
)

// The values that need no making.
const (
	False     Value = tagBool << 32
	True      Value = False + 1
	Null      Value = 2 << 32
	Undefined Value = 3 << 32
	// Uninitialized is the engine's mark for a variable with no value yet. It must not be given to JavaScript.
	Uninitialized Value = 4 << 32
	exception     Value = 6 << 32
)

// errType is a mistake of the JavaScript that calls a native, which should have checked its arguments.
var errType = failure{errors.New("a function of the host got an argument of the wrong type")}

func (v Value) tag() int32 { return int32(v >> 32) }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v.tag() == tagString || v.tag() == tagRope }

// SmallInt returns the number, if the engine holds v as an integer of 32 bits.
func (v Value) SmallInt() (n int32, ok bool) { return int32(v), v.tag() == tagInt }

// Float returns the value of a number.
func (v Value) Float() float64 {
	if n, ok := v.SmallInt(); ok {
		return float64(n)
	}
	if v.tag() >= tagFirst && v.tag() < tagFloat {
		panic(errType)
	}
	return math.Float64frombits(uint64(v) + floatShift)
}

// Int returns the value of a number that is whole.
func (v Value) Int() int64 { return int64(v.Float()) }

// Bool returns a boolean.
func Bool(b bool) Value {
	if b {
		return True
	}
	return False
}

// Int returns a number, which is rounded if it is beyond 2^53.
func Int(n int64) Value {
	if n == int64(int32(n)) {
		return Value(uint32(n))
	}
	return Float(float64(n))
}

// Float returns a number. It must not be NaN.
func Float(f float64) Value { return Value(math.Float64bits(f) - floatShift) }

// made returns what one of the engine's constructors has made. They fail only for want of memory.
func made(result uint64) Value {
	if Value(result) == exception {
		panic(errOutOfMemory)
	}
	return Value(result)
}

// NewArray returns an array, which takes over its items.
func (vm *VM) NewArray(items ...Value) Value {
	list := make([]byte, 0, len(items)*valueBytes)
	for _, item := range items {
		list = le.AppendUint64(list, uint64(item))
	}
	address := vm.lend(list)
	defer vm.reclaim(address)
	return made(vm.call(&vm.engine.newArray, vm.context, uint64(len(items)), address))
}

// NewBytes returns a Uint8Array with a copy of data.
func (vm *VM) NewBytes(data []byte) Value {
	address := vm.lend(data)
	defer vm.reclaim(address)
	return made(vm.call(&vm.engine.newBytes, vm.context, address, uint64(len(data))))
}

// scratchBytes is the most that is passed to the engine without an allocation.
const scratchBytes = 16 << 10

// lend copies data into the engine's memory, and returns its address, which must then be given to reclaim.
func (vm *VM) lend(data []byte) uint64 {
	address := vm.scratch
	if len(data) > scratchBytes {
		address = vm.malloc(len(data))
	}
	copy(vm.Memory()[address:], data)
	return uint64(address)
}

func (vm *VM) reclaim(address uint64) {
	if uint32(address) != vm.scratch {
		vm.call(&vm.engine.free, address)
	}
}
