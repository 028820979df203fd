package quickjs

// An Exception is what JavaScript threw, as text. The VM is still usable.
type Exception string

func (e Exception) Error() string { return string(e) }

// Eval runs code as a script, and returns the value of its last statement. name is the file in stack traces.
// Use it within [VM.Do], and not within a native.
func (vm *VM) Eval(name, code string) (Value, error) {
	text := name + "\x00" + code + "\x00"
	address := vm.malloc(len(text))
	copy(vm.Memory()[address:], text)
	codeAddress := uint64(address) + uint64(len(name)) + 1
	result := vm.enter("JS_Eval", vm.context, codeAddress, uint64(len(code)), uint64(address), 0)
	vm.call(&vm.engine.free, uint64(address))
	return vm.outcome(Value(result))
}

// Call calls a function with one argument. Use it within [VM.Do], and not within a native.
func (vm *VM) Call(function, argument Value) (Value, error) {
	le.PutUint64(vm.Memory()[vm.argument:], uint64(argument))
	results, err := vm.Instance.Call(vm.ctx, vm.jsCall, vm.context, uint64(function), uint64(Undefined), 1, uint64(vm.argument))
	if err != nil {
		panic(failure{err})
	}
	return vm.outcome(Value(results[0]))
}

func (vm *VM) outcome(result Value) (Value, error) {
	if result != exception {
		return result, nil
	}
	if vm.OutOfMemory() {
		panic(errOutOfMemory)
	}
	thrown := vm.enter("JS_GetException", vm.context)
	text := Value(vm.enter("JS_ToString", vm.context, thrown))
	if text == exception {
		return Undefined, Exception("an exception that cannot be shown")
	}
	return Undefined, Exception(vm.Bytes(text))
}
