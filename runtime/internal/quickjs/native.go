package quickjs

import "errors"

// MaxArgs is how many arguments a native has. The engine passes undefined for those that the caller leaves out.
const MaxArgs = 4

// maxIdleArena is the most that the arena keeps from one call to the next.
const maxIdleArena = 1 << 20

// Args are the arguments of a native. It borrows them.
type Args [MaxArgs]Value

// A Native is a function for JavaScript to call. It returns a value that it owns, or an error to throw.
// A panic with an error ends the call of the VM with a trap.
type Native func(Args) (Value, error)

// Define returns an object that holds these functions. Use it within [VM.Do].
func (vm *VM) Define(natives map[string]Native) Value {
	object := made(vm.enter("JS_NewObject", vm.context))
	for name, native := range natives {
		vm.setProperty(object, name, vm.NewFunction(name, native))
	}
	return object
}

// NewFunction returns a function that calls a native.
func (vm *VM) NewFunction(name string, native Native) Value {
	const withMagic = 1 // the kind of C function that is told a number
	magic := uint64(len(vm.natives))
	vm.natives = append(vm.natives, native)
	return made(vm.call(&vm.engine.newFunction, vm.context, uint64(vm.module.bridge), vm.cString(name), MaxArgs, withMagic, magic))
}

// callNative is what the bridge calls.
func (vm *VM) callNative(stack []uint64) {
	var args Args
	argv := vm.Memory()[uint32(stack[1]):]
	for i := range args {
		args[i] = Value(le.Uint64(argv[i*valueBytes:]))
	}
	vm.arena = vm.arena[:0]
	if cap(vm.arena) > maxIdleArena {
		vm.arena = nil
	}
	result, err := vm.natives[uint32(stack[0])](args)
	if err != nil {
		result = vm.throw(err)
	}
	le.PutUint64(vm.Memory()[vm.slot:], uint64(result))
	stack[0] = uint64(vm.slot)
}

func (vm *VM) throw(err error) Value {
	message := vm.NewString([]byte(err.Error()))
	thrown := made(vm.call(&vm.engine.newError, vm.context))
	vm.setProperty(thrown, "message", message)
	return Value(vm.call(&vm.engine.throw, vm.context, uint64(thrown)))
}

// setProperty gives value to an object.
func (vm *VM) setProperty(object Value, name string, value Value) {
	if int32(vm.call(&vm.engine.setProperty, vm.context, uint64(object), vm.cString(name), uint64(value))) < 0 {
		panic(failure{errors.New("cannot set a property")})
	}
}

// cString puts a short name into the scratch space, and returns its address.
func (vm *VM) cString(name string) uint64 {
	room := vm.Memory()[vm.scratch:][:scratchBytes]
	room[copy(room, name)] = 0
	return uint64(vm.scratch)
}
