package quickjs

import "errors"

// maxInvokeDepth bounds how deeply JavaScript and natives may call each other.
const maxInvokeDepth = 16

var errTooDeep = failure{errors.New("the script called the host from within a call of the host, too many times over")}

// An invoker is what one level of [VM.Invoke] needs for itself.
type invoker struct {
	export
	args uint32 // the address of room for two values
}

// Invoke calls a function from within a native, which must not use its arguments' bytes afterwards. The caller owns the
// result. If that has [Value.Threw], the native must either return it or call [VM.Catch].
func (vm *VM) Invoke(function, first, second Value) Value {
	if vm.depth == maxInvokeDepth {
		panic(errTooDeep)
	}
	in := &vm.invokers[vm.depth]
	if in.function == nil {
		in.function = vm.Function("JS_Call")
		in.args = vm.malloc(2 * valueBytes)
	}
	args := vm.Memory()[in.args:]
	le.PutUint64(args, uint64(first))
	le.PutUint64(args[valueBytes:], uint64(second))
	count := uint64(2)
	if second == Undefined {
		count = 1
	}
	vm.depth++
	result := vm.call(&in.export, vm.context, uint64(function), uint64(Undefined), count, uint64(in.args))
	vm.depth--
	return Value(result)
}

// Threw reports whether v stands for an exception.
func (v Value) Threw() bool { return v == exception }

// Catch returns what was thrown. The caller owns it.
func (vm *VM) Catch() Value { return Value(vm.call(&vm.engine.getException, vm.context)) }

// Keep returns a borrowed value as one that the caller owns.
func (vm *VM) Keep(v Value) Value { return Value(vm.call(&vm.engine.copyValue, vm.context, uint64(v))) }

// Release gives up a value that the caller owns.
func (vm *VM) Release(v Value) {
	if v.tag() < 0 && v.tag() >= tagFirst { // the others are not counted
		vm.call(&vm.engine.freeValue, vm.context, uint64(v))
	}
}

// IsShared reports whether anything else refers to an object that the caller owns.
func (vm *VM) IsShared(object Value) bool {
	const countBytes = 4 // the count of references lies just before the object
	return le.Uint32(vm.Memory()[uint32(object)-countBytes:]) > 1
}
